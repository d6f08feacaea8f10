"""Write a corpus of one frame from every session of another: the most fully labelled."""

import os
import sys
from pathlib import Path

from screengauge.corpus.editing import encoded, new_folder, read_lines

if __name__ == "__main__":
    whole, part = map(Path, sys.argv[1:])
    lines = sorted(read_lines(whole / "frames.jsonl"), key=lambda line: line.labels.exhaustive)
    chosen = {line.labels.session: line.fields for line in lines}.values()
    moved = (fields | {"image": os.path.relpath(whole / fields["image"], part)} for fields in chosen)
    with new_folder(part) as folder:
        (folder / "frames.jsonl").write_bytes(b"".join(map(encoded, moved)))
