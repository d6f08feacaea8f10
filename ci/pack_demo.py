"""Puts the frames named in ``corpus/grounding/demo.txt``, and the scenarios, into the wheel."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackDemo(BuildHookInterface):  # type: ignore[type-arg]  # Its parameters vary by release.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        corpus = Path(self.root, "corpus", "grounding")
        chosen = list(self._demo_frames(corpus))
        self._scratch = TemporaryDirectory()
        labels = Path(self._scratch.name, "frames.jsonl")
        labels.write_bytes(b"".join(line + b"\n" for line in chosen))
        files = {labels: "frames.jsonl"}
        for frame in map(json.loads, chosen):
            files |= {corpus / name: name for name in (frame["image"], frame["licence"])}
        scenarios = corpus.with_name("scenarios")
        files |= {
            file: file.relative_to(corpus.parent).as_posix()
            for file in scenarios.rglob("*.*")
            if "__pycache__" not in file.parts
        }
        build_data["force_include"] |= {str(file): f"screengauge_demo/{name}" for file, name in files.items()}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _demo_frames(self, corpus: Path) -> Iterator[bytes]:
        """Yield the lines to pack. ``uv run`` builds after every edit, so no edit may stop the build."""
        lines = filter(bytes.strip, (corpus / "frames.jsonl").read_bytes().splitlines())
        by_id = {json.loads(line)["id"]: line for line in lines}
        for name in (corpus / "demo.txt").read_text("utf-8").split():
            if name not in by_id:
                self.app.display_warning(f"The demo leaves out {name}, which is no longer in {corpus}")
            elif json.loads(by_id[name]).get("privacy_reviewed") is not True:
                self.app.display_warning(f"The demo leaves out {name} until it passes its privacy review")
            else:
                yield by_id[name]
