"""The keys of the reference agent's agent file, and their defaults."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

Pixels = Annotated[int, Meta(ge=64 * 64, le=64_000_000)]
ElementLayout = Literal["yolov8", "yolov5", "end-to-end"]

_GROUNDING = ("meaning_weights", "image_budget", "crop_share", "temperature", "bars", "templates")

_PROVIDER_ALIASES = {"directml": "dml"}
_CUDA_CONTEXT_MB = 800
"""What CUDA and cuDNN hold in each process, outside any model's arena."""

Share = Annotated[float, Meta(ge=0, le=1)]
Channel = Annotated[int, Meta(ge=0, le=255)]


class _Sensor(Struct, frozen=True, forbid_unknown_fields=True):
    box: tuple[Share, Share, Share, Share]
    """In shares of the screen's width and height."""

    def __post_init__(self) -> None:
        if self.box[0] >= self.box[2] or self.box[1] >= self.box[3]:
            raise ValueError("a sensor's box is [x1, y1, x2, y2], with some area")


class Bar(_Sensor, frozen=True):
    colour: tuple[Channel, Channel, Channel] | None = None
    """The default is what its left or lower end shows on the first tick."""


class Template(_Sensor, frozen=True):
    image: str | None = None
    """The default is what its box shows on the first tick."""


class ReferenceOptions(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="reference"):
    """The values that the agent's parts read. ``docs/reference-agent.md`` explains each."""

    text_models: Literal["small", "pp-ocr"] = "small"
    reader_certainty: Share = 0.8
    text_weights: str = "auto"
    meaning_weights: str = "hub"
    text_detector: str | None = None
    text_recogniser: str | None = None
    characters: str | None = None
    element_detector: str | None = None
    element_layout: ElementLayout = "yolov8"
    element_threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.25
    element_size: Annotated[int, Meta(ge=32, le=4096, multiple_of=32)] = 640
    provider: str = "CPUExecutionProvider"
    precision: str | None = None
    threads: Annotated[int, Meta(ge=1, le=256)] = 1
    gpu_memory_mb: Annotated[int, Meta(ge=1000, le=1_000_000)] = 3000
    detector_scale: Annotated[float, Meta(ge=0.1, le=4)] = 1.0
    text_threshold: Share = 0.35
    max_marks: Annotated[int, Meta(ge=1, le=1000)] = 120
    image_budget: Pixels = 960 * 540
    crop_share: Annotated[float, Meta(ge=0.1, le=1)] = 0.35
    temperature: Annotated[float, Meta(ge=0.001, le=100)] = 0.5
    bars: dict[str, Bar] = field(default_factory=lambda: {"bar": Bar((0.02, 0.02, 0.22, 0.04))})
    templates: dict[str, Template] = field(
        default_factory=lambda: {"icon": Template((0.95, 0.02, 0.98, 0.07))}
    )
    cache: bool = True

    @property
    def device(self) -> str:
        """The provider's short name, such as "cpu" or "cuda"."""
        short = self.provider.lower().removesuffix("executionprovider")
        return _PROVIDER_ALIASES.get(short, short)

    @property
    def gpu_bytes_a_model(self) -> int:
        return (self.gpu_memory_mb - _CUDA_CONTEXT_MB) * 10**6 // (4 + (self.element_detector is not None))

    @property
    def converts_to_int8(self) -> bool:
        """Whether the text models, but for the user's own, run in int8. Only the CPU can."""
        return self.device == "cpu" and (self.precision or "int8").lower() == "int8"

    def recorded(self, *, grounds: bool) -> dict[str, object]:
        """Give the values that shape the answers, or without ``grounds`` the perception, as JSON."""
        left_out = ("cache", "gpu_memory_mb", *(() if grounds else _GROUNDING))
        return {
            name: value
            for name, value in msgspec.json.decode(msgspec.json.encode(self)).items()
            if name not in left_out
        }
