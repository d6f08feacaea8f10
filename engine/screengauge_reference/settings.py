"""``kind = "reference"``: the hooks by which the engine prepares and builds the reference agent."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import msgspec

from screengauge.agents.base import AgentBuilder, AgentSettings, LoadedAgent, Workspace
from screengauge.options import Notify
from screengauge.protocol import Frame
from screengauge.version import installed_packages
from screengauge_reference.options import ReferenceOptions, Template
from screengauge_reference.weights import (
    FOLDER_FILES,
    NAMED_SOURCES,
    EmbeddingWeights,
    PerceptionWeights,
    find_embedding_weights,
    find_perception_weights,
    missing_downloads,
)

_OWN_FILES = ("text_detector", "text_recogniser", "characters", "element_detector")
_METHODS = ("perceive", "direct", "marks", "refine", "tick", "begin", "act", "close")


class ReferenceSettings(ReferenceOptions, AgentSettings, frozen=True):
    built_in: ClassVar[bool] = True

    @classmethod
    def check_weights(cls) -> tuple[str, str]:
        if names := missing_downloads():
            remedy = (
                "screengauge demo downloads them; offline, set meaning_weights to a folder in an agent file"
            )
            return f"not downloaded yet: {', '.join(names)}", remedy
        return "the sentence encoder is downloaded, and the text models are installed", ""

    def builder(self, folder: Path, say: Notify, *, grounds: bool) -> "ReferenceBuilder":
        return self.relative_to(folder).prepare(say, grounds=grounds)

    def worker_modules(self) -> tuple[str, ...]:
        return (f"{__package__}.perception",) if self.threads == 1 else ()

    def implied_files(self) -> Iterable[str]:
        folders = (
            getattr(self, name) for name, usual in NAMED_SOURCES.items() if getattr(self, name) not in usual
        )
        return [f"{folder}/{name}" for folder in folders for name in FOLDER_FILES]

    def relative_to(self, folder: Path) -> Self:
        """Resolve each file and folder that a setting names from ``folder``, the agent file's."""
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
        """Find or download the weights. With ``grounds`` false, only those of perception."""
        own = {name: getattr(self, name) for name in _OWN_FILES}
        perception = find_perception_weights(self.text_weights, own, say, small=self.text_models == "small")
        embedding = find_embedding_weights(self.meaning_weights, say) if grounds else None
        return ReferenceBuilder(self, perception, embedding)


@dataclass(frozen=True)
class ReferenceBuilder(AgentBuilder):
    chosen: ReferenceSettings
    perception: PerceptionWeights
    embedding: EmbeddingWeights | None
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
        files = [*self.perception.files, *(self.embedding.files if self.embedding else ())]
        prints = [file.fingerprint() for file in files]
        return None if None in prints else (self.settings(), prints, installed_packages())

    def settings(self) -> dict[str, object]:
        return self.chosen.recorded(grounds=self.embedding is not None)

    # These import late, so that only the process that needs a library pays for it.

    def warm_up(self, *, ticks: bool = False) -> None:
        if self.perception.detector:
            from screengauge_kernels.warmup import compile_kernels

            compile_kernels()
        if ticks:
            from screengauge_kernels.warmup import compile_fast_loop

            compile_fast_loop()

    def quantise(self, frames: Iterable[Frame], folder: Path) -> None:
        from screengauge_reference.quantisation import write_quantised_agent

        # The file that it writes reads every line, so it is calibrated on every line, and compared so.
        chosen = msgspec.structs.replace(self.chosen, text_models="pp-ocr")
        write_quantised_agent(
            chosen, chosen.prepare(lambda _: None, grounds=False).perception, frames, folder
        )

    def build(self, workspace: Workspace) -> LoadedAgent:
        from screengauge_reference.perception import Perceiver

        perceiver = Perceiver(self.chosen, self.perception, workspace.scratch)
        perceives_as = self.chosen.recorded(grounds=False), perceiver.declare()
        if self.embedding is None:
            return LoadedAgent(perceiver.declare(), perceiver.perceive_afresh, perceives_as=perceives_as)
        from screengauge_reference.agent import ReferenceAgent

        agent = ReferenceAgent(self.chosen, perceiver, self.embedding, workspace.perceive)
        methods = {name: getattr(agent, name) for name in _METHODS}
        return LoadedAgent(agent.declare(), **methods, perceives_as=perceives_as)
