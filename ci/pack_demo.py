"""Puts the frames named in ``corpus/grounding/demo.txt``, and the scenarios, into the wheel."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackDemo(BuildHookInterface):  # type: ignore[type-arg]  # Its parameters vary by release.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        corpus = Path(self.root, "corpus", "grounding")
        lines = (corpus / "frames.jsonl").read_text("utf-8").splitlines(keepends=True)
        by_id = {json.loads(line)["id"]: line for line in lines}
        chosen = [by_id[name] for name in (corpus / "demo.txt").read_text("utf-8").split()]
        self._scratch = TemporaryDirectory()
        labels = Path(self._scratch.name, "frames.jsonl")
        labels.write_text("".join(chosen), "utf-8")
        files = {labels: "frames.jsonl"}
        for frame in map(json.loads, chosen):
            if not frame["privacy_reviewed"]:
                raise ValueError(f"{frame['id']} has not passed its privacy review, and cannot be packed")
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
