"""The two networks. Both are plain convolutions, which onnxruntime runs fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Pair = int | tuple[int, int]

STEP_COLUMNS = 2
"""The reader gives scores once in so many columns."""
PIXEL_MEAN, PIXEL_SPREAD = 128, 64
"""The marking network takes each byte less the first, over the second."""


def _layer(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int, kernel: Pair = 3, padding: Pair = 1) -> None:
        super().__init__()
        self.layer = _layer(channels, channels, kernel, 1, padding)

    def forward(self, features: Tensor) -> Tensor:
        return torch.add(features, self.layer(features))


class Reader(nn.Module):
    """From a grey line, 24 high, to scores for the blank and each character at every second column."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.body = nn.Sequential(
            _layer(1, 32, 4, 2),
            _layer(32, 48, 3, (2, 1)),
            _layer(48, 64, 3, (1, 2)),
            _layer(64, 96, 3, (2, 1)),
            _layer(96, 192, (3, 1), 1, 0),
            *(_Residual(192, (1, 3), (0, 1)) for _ in range(3)),
        )
        self.head = nn.Conv2d(192, 2 * classes, 1)

    def forward(self, lines: Tensor) -> Tensor:
        scores: Tensor = self.head(self.body(lines))
        return scores.permute(0, 2, 3, 1).reshape(scores.shape[0], -1, self.classes)


class Marker(nn.Module):
    """From RGB pixels, with sides that are multiples of 32, to ``maps`` at a quarter of their size."""

    def __init__(self, maps: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(_layer(3, 32, 4, 4, 0), _Residual(32)),
                nn.Sequential(_layer(32, 48, 3, 2), _Residual(48)),
                nn.Sequential(_layer(48, 64, 3, 2), _Residual(64)),
                nn.Sequential(
                    _layer(64, 96, 3, 2), _Residual(96), _Residual(96, (1, 7), (0, 3)), _Residual(96)
                ),
            ]
        )
        self.narrow = nn.ModuleList([nn.Conv2d(96, 64, 1), nn.Conv2d(64, 48, 1), nn.Conv2d(48, 32, 1)])
        self.up = nn.ModuleList([_Residual(64), nn.Sequential(_Residual(48), _Residual(48)), _Residual(32)])
        self.head = nn.Conv2d(32, maps, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        levels = [pixels]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        features = levels.pop()
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            features = stage(levels.pop() + functional.interpolate(narrow(features), scale_factor=2))
        maps: Tensor = self.head(features)
        return maps
