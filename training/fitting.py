"""The training loop, which can be stopped and resumed."""

import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

_MATRIX_RATE, _OTHER_RATE, _MOMENTUM, _DECAY = 0.008, 0.002, 0.9, 0.03
_WARM_UP_STEPS, _SAVE_STEPS, _COOLING_SHARE = 40, 100, 0.7

PRECISION = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
"""bf16 is about three times as fast on a processor that has it, and many times slower on others."""


def autocast() -> torch.autocast:
    """Compute in ``PRECISION`` within a ``with`` block."""
    return torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION)


def fit(network: nn.Module, loss: Callable[[], Tensor], steps: int, checkpoint: Path) -> None:
    """Train at a steady rate, which falls to nothing over the last seven tenths of the steps.

    Inner convolutions follow Muon, whose updates are orthogonalised, and the rest Adam.
    """
    matrices = [weights for weights in network.parameters() if weights.ndim == 4][1:-1]
    others = [weights for weights in network.parameters() if all(weights is not each for each in matrices)]
    adam = torch.optim.AdamW(others, _OTHER_RATE, (0.9, 0.98), weight_decay=0, fused=True)
    momenta, done = [torch.zeros_like(weights) for weights in matrices], 0
    if checkpoint.exists():
        state, adam_state, momenta, done = torch.load(checkpoint)
        network.load_state_dict(state)
        adam.load_state_dict(adam_state)
    network.train()
    total = 0.0
    for step in range(done + 1, steps + 1):
        share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / (_COOLING_SHARE * steps))
        network.zero_grad()
        (value := loss()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        adam.param_groups[0]["lr"] = _OTHER_RATE * share
        adam.step()
        with torch.no_grad():
            for weights, momentum in zip(matrices, momenta, strict=True):
                momentum.mul_(_MOMENTUM).add_(weights.grad)
                update = _orthogonalised((weights.grad + _MOMENTUM * momentum).flatten(1)).view(weights.shape)
                weights.mul_(1 - _MATRIX_RATE * share * _DECAY).sub_(update, alpha=_MATRIX_RATE * share)
        total += value.item()
        if step % _SAVE_STEPS == 0 or step == steps:
            torch.save(
                (network.state_dict(), adam.state_dict(), momenta, step),
                partial := checkpoint.with_suffix(".new"),
            )
            partial.replace(checkpoint)
            mean, cpu_s = total / _SAVE_STEPS, time.process_time()
            print(f"{checkpoint.stem}: step {step}, loss {mean:.4f}, {cpu_s:.0f} s of CPU", flush=True)
            total = 0.0
    network.eval()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by Newton-Schulz steps."""
    result = (matrix / (matrix.norm() + 1e-7)).to(PRECISION)
    for _ in range(4):
        gram = result @ result.T
        result = 3.4445 * result + (-4.775 * gram + 2.0315 * gram @ gram) @ result
    return result.float()
