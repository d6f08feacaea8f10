"""The ids of deleted frames and targets. Runs and baselines still name them, so none is given out again."""

from collections.abc import Iterable, Set
from pathlib import Path

import msgspec

from screengauge.atomic_write import replace_file
from screengauge.corpus.batches import parse
from screengauge.corpus.editing import encoded
from screengauge.corpus.schema import BLIND_LABELS, Prediction
from screengauge.json_lines import decode_line, numbered_lines

RETIRED = "retired.jsonl"


class _Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    frame: str | None = None
    target: str | None = None
    blind: str | None = None
    """The target's line of the blind labelling, which goes back if the deletion is undone."""


class RetiredIds:
    """A corpus's ``retired.jsonl``, and its ``blind.jsonl``, which may name only targets that exist."""

    def __init__(self, folder: Path) -> None:
        self._file, self._blind_file = folder / RETIRED, folder / BLIND_LABELS
        self._entries = [
            decode_line(self._file, number, line, _Entry, "a retired id")
            for number, line in _lines(self._file)
        ]
        self._blind = [(_target_of(line), line.rstrip(b"\n") + b"\n") for _, line in _lines(self._blind_file)]

    @property
    def frames(self) -> set[str]:
        return {entry.frame for entry in self._entries if entry.frame}

    @property
    def targets(self) -> set[str]:
        """The retired ids, and those in the blind labelling, whose targets may have been deleted by hand."""
        return {*filter(None, [*(entry.target for entry in self._entries), *dict(self._blind)])}

    def retire(self, frames: Iterable[str], targets: Set[str]) -> None:
        """Record ids that are about to leave ``frames.jsonl``, and set their blind labels aside."""
        blind = {name: line.decode("utf-8-sig").strip() for name, line in self._blind if name in targets}
        new = [_Entry(frame=name) for name in frames]
        new += [_Entry(target=name, blind=blind.get(name)) for name in sorted(targets)]
        if new:
            self._write_entries([*self._entries, *new])
        if blind:
            self._write_blind([(name, line) for name, line in self._blind if name not in targets])

    def restore(self, targets: Set[str]) -> None:
        """Give back the blind labels of those of these targets that were retired."""
        back = {each.target: each.blind for each in self._entries if each.target in targets and each.blind}
        present = dict(self._blind)
        if lines := [(name, f"{line}\n".encode()) for name, line in back.items() if name not in present]:
            self._write_blind([*self._blind, *lines])
        if any(entry.target in targets for entry in self._entries):
            self._write_entries([entry for entry in self._entries if entry.target not in targets])

    def _write_entries(self, entries: list[_Entry]) -> None:
        _write(self._file, [encoded(msgspec.to_builtins(entry)) for entry in entries])
        self._entries = entries

    def _write_blind(self, lines: list[tuple[str | None, bytes]]) -> None:
        _write(self._blind_file, [line for _, line in lines])
        self._blind = lines


def _lines(file: Path) -> Iterable[tuple[int, bytes]]:
    return numbered_lines(file) if file.exists() else ()


def _write(file: Path, lines: list[bytes]) -> None:
    """Write the lines, or remove a file that has none, since an empty predictions file is an error."""
    if lines:
        replace_file(file, b"".join(lines))
    else:
        file.unlink(missing_ok=True)


def _target_of(line: bytes) -> str | None:
    """Return the target that a blind label names. One that cannot be read is left for ``corpus check``."""
    try:
        return parse(line.decode("utf-8-sig"), Prediction).target
    except ValueError:
        return None
