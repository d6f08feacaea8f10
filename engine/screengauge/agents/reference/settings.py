"""The reference agent's settings, and the spec that rebuilds it in a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, Struct

from screengauge.agents.reference.weights import NAMED_SOURCES, Weights, find_weights
from screengauge.contract import Agent

Pixels = Annotated[int, Meta(ge=64 * 64, le=64_000_000)]


class ReferenceSettings(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["reference"] = "reference"
    text_weights: str = "auto"
    meaning_weights: str = "hub"
    provider: str = "CPUExecutionProvider"
    precision: str = "fp32"
    threads: Annotated[int, Meta(ge=1, le=256)] = 1
    detector_scale: Annotated[float, Meta(ge=0.1, le=4)] = 1.0
    max_marks: Annotated[int, Meta(ge=1, le=1000)] = 120
    image_budget: Pixels = 960 * 540
    crop_share: Annotated[float, Meta(ge=0.1, le=1)] = 0.35

    def relative_to(self, folder: Path) -> Self:
        """Folders in an agent file are named from where the file is."""
        sources = {"text_weights": self.text_weights, "meaning_weights": self.meaning_weights}
        folders = {
            name: str((folder / Path(source).expanduser()).resolve())
            for name, source in sources.items()
            if source not in NAMED_SOURCES[name]
        }
        return msgspec.structs.replace(self, **folders)

    def prepare(self, say: Callable[[str], None]) -> "ReferenceSpec":
        """Fetch the weights once, so that every worker loads the same files."""
        return ReferenceSpec(self, find_weights(self.text_weights, self.meaning_weights, say))


@dataclass(frozen=True)
class ReferenceSpec:
    chosen: ReferenceSettings
    weights: Weights

    @property
    def threads(self) -> int:
        return self.chosen.threads

    def settings(self) -> dict[str, object]:
        return msgspec.structs.asdict(self.chosen)

    def build(self) -> Agent:
        # Only workers pay for importing the inference runtime.
        from screengauge.agents.reference.agent import ReferenceAgent

        return ReferenceAgent(self.chosen, self.weights)
