"""The reference agent's settings, and the part that rebuilds it in a worker."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import msgspec
from msgspec import Meta, Struct, field

from screengauge.agents.base import AgentBuilder, AgentSettings, LoadedAgent, Notify, Workspace
from screengauge.version import installed_packages
from screengauge_reference.weights import (
    FOLDER_FILES,
    NAMED_SOURCES,
    MeaningWeights,
    SightWeights,
    WeightFile,
    find_meaning_weights,
    find_sight_weights,
)

Pixels = Annotated[int, Meta(ge=64 * 64, le=64_000_000)]
ElementLayout = Literal["yolov8", "yolov5", "end-to-end"]

_OWN_FILES = ("text_detector", "text_recogniser", "characters", "element_detector")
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


class ReferenceSettings(
    Struct, AgentSettings, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="reference"
):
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
    text_threshold: Share = 0.4
    max_marks: Annotated[int, Meta(ge=1, le=1000)] = 120
    image_budget: Pixels = 960 * 540
    crop_share: Annotated[float, Meta(ge=0.1, le=1)] = 0.35
    temperature: Annotated[float, Meta(ge=0.001, le=100)] = 0.5
    bars: dict[str, Bar] = field(default_factory=lambda: {"bar": Bar((0.02, 0.02, 0.22, 0.04))})
    templates: dict[str, Template] = field(
        default_factory=lambda: {"icon": Template((0.95, 0.02, 0.98, 0.07))}
    )
    cache: bool = True

    built_in: ClassVar[bool] = True

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "ReferenceBuilder":
        return self.relative_to(folder).prepare(say, grounds=grounds)

    def implied_files(self) -> Iterable[str]:
        folders = (
            getattr(self, name) for name, usual in NAMED_SOURCES.items() if getattr(self, name) not in usual
        )
        return [f"{folder}/{name}" for folder in folders for name in FOLDER_FILES]

    @property
    def device(self) -> str:
        """The provider's short name, such as "cpu" or "cuda"."""
        short = self.provider.lower().removesuffix("executionprovider")
        return _PROVIDER_ALIASES.get(short, short)

    @property
    def gpu_bytes_a_model(self) -> int:
        return (self.gpu_memory_mb - _CUDA_CONTEXT_MB) * 10**6 // (4 if self.element_detector else 3)

    def wants_integers(self, file: WeightFile) -> bool:
        """A user's own file runs as it is, and only the CPU has the operator."""
        return not file.own and self.device == "cpu" and (self.precision or "int8").lower() == "int8"

    def relative_to(self, folder: Path) -> Self:
        """Files and folders in an agent file are named from where it is."""
        places = {
            name: str((folder / Path(source.replace("\\", "/")).expanduser()).resolve())
            for name in (*NAMED_SOURCES, *_OWN_FILES)
            if (source := getattr(self, name)) not in (None, *NAMED_SOURCES.get(name, ()))
        }
        templates = {
            name: Template(t.box, t.image and str(folder / t.image)) for name, t in self.templates.items()
        }
        return msgspec.structs.replace(self, **places, templates=templates)

    def prepare(self, say: Notify, *, grounds: bool = True) -> "ReferenceBuilder":
        sight = find_sight_weights(self.text_weights, {name: getattr(self, name) for name in _OWN_FILES}, say)
        return ReferenceBuilder(
            self, sight, find_meaning_weights(self.meaning_weights, say) if grounds else None
        )

    def recorded(self, *, grounds: bool) -> dict[str, object]:
        left_out = ("cache", "gpu_memory_mb", *(() if grounds else _GROUNDING))
        return {
            name: value
            for name, value in msgspec.json.decode(msgspec.json.encode(self)).items()
            if name not in left_out
        }


@dataclass(frozen=True)
class ReferenceBuilder(AgentBuilder):
    chosen: ReferenceSettings
    sight: SightWeights
    meaning: MeaningWeights | None
    """``None`` where it only perceives."""

    knowable = True

    @property
    def cacheable(self) -> bool:
        return self.chosen.cache

    @property
    def threads(self) -> int:
        return self.chosen.threads

    @property
    def gpu_bytes(self) -> int:
        return self.chosen.gpu_memory_mb * 10**6 if self.chosen.device == "cuda" else 0

    def fingerprint(self) -> object:
        files = [*self.sight.files, *(self.meaning.files if self.meaning else ())]
        prints = [file.fingerprint() for file in files]
        return None if None in prints else (self.settings(), prints, installed_packages())

    def settings(self) -> dict[str, object]:
        return self.chosen.recorded(grounds=self.meaning is not None)

    def build(self, workspace: Workspace) -> LoadedAgent:
        # Only workers pay for importing the inference runtime.
        from screengauge_reference.perception import Perceiver

        perceiver = Perceiver(self.chosen, self.sight, workspace.scratch)
        perceives_as = self.chosen.recorded(grounds=False), perceiver.declare()
        if self.meaning is None:
            return LoadedAgent(perceiver.declare(), perceiver.perceive_afresh, perceives_as=perceives_as)
        from screengauge_reference.agent import ReferenceAgent
        from screengauge_reference.fast_loop import FastLoop
        from screengauge_reference.player import Player
        from screengauge_reference.sensors import Sensors

        loop = FastLoop(Sensors(self.chosen.bars, self.chosen.templates))
        agent = ReferenceAgent(self.chosen, perceiver, self.meaning, workspace.perceive)
        methods = agent.perceive, agent.direct, agent.marks, agent.refine
        player = Player(agent.scores, self.chosen.temperature)
        return LoadedAgent(
            agent.declare(),
            *methods,
            loop.close,
            tick=loop.tick,
            begin=player.begin,
            act=player.act,
            perceives_as=perceives_as,
        )
