"""Make a corpus beside a folder of bare screenshots, and add those that arrive later.

The images are copied, since blacking out and discarding destroy a corpus's own.
"""

import hashlib
import itertools
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from screengauge.atomic_write import replace_file
from screengauge.corpus.editing import locked, read_lines, write_lines
from screengauge.corpus.formats.bare_images import UNREADABLE_SUFFIXES
from screengauge.corpus.formats.importing import ImportOptions, import_corpus
from screengauge.corpus.formats.records import IMAGE_SUFFIXES, visible_files
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.errors import InputError, first_few
from screengauge.options import Notify

SEEN = "screenshots.txt"
"""In the corpus, a digest of each file that an import took or left out, so that neither comes up again."""
MOST_SCREENSHOTS = 5000
_LABELS = "frames.jsonl"


def corpus_for(folder: Path, threads: int, say: Notify) -> Path:
    """Return the corpus of the screenshots in ``folder``, after copying in those that it has never had."""
    digests = {file.relative_to(folder).as_posix(): _digest(file) for file in _screenshots(folder)}
    corpus = _place_for(folder)
    seen = {*(corpus / SEEN).read_text("ascii", "replace").split()} if corpus.exists() else set()
    new = frozenset(name for name, digest in digests.items() if digest not in seen)
    options, added = ImportOptions(skip_bad=True, only=new), 0
    try:
        if not corpus.exists():
            added = _import(folder, corpus, options, threads, say)
        elif new:
            added = _add(folder, corpus, options, threads, say)
        if added:
            lines = [f"{digest}\n" for digest in sorted({*seen, *digests.values()}) if digest]
            replace_file(corpus / SEEN, "".join(lines).encode())
    except OSError as error:
        raise InputError(f"{corpus} cannot be written: {error.strerror}. {_import_advice(folder)}") from error
    if added:
        say(f"Screenshots copied from {folder}: {added:,}. The originals are left as they are.")
    say(f"Your labels are in the corpus {corpus}. Give that folder to other commands.")
    return corpus


def _screenshots(folder: Path) -> list[Path]:
    found = []
    for file in visible_files(folder):
        if file.name == _LABELS:
            raise InputError(f"{folder} is not a corpus, but {file.parent} is; give that folder")
        if file.suffix.lower() in (*IMAGE_SUFFIXES, *UNREADABLE_SUFFIXES):
            found.append(file)
        if len(found) > MOST_SCREENSHOTS:
            raise InputError(f"{folder} holds over {MOST_SCREENSHOTS:,} images. {_import_advice(folder)}")
    if not found:
        kinds = first_few(IMAGE_SUFFIXES)
        raise InputError(
            f"{folder} holds neither {_LABELS} nor screenshots ({kinds}); give a folder that does"
        )
    return found


def _import_advice(folder: Path) -> str:
    return f"Make a corpus with: screengauge corpus import images {shlex.quote(str(folder))} --out CORPUS"


def _digest(file: Path) -> str:
    """Digest a file. One that cannot be read has no digest, and the import says why."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def _place_for(folder: Path) -> Path:
    """Return the one of FOLDER-corpus, FOLDER-corpus-2 ... that was made here, or else the first free."""
    if folder.name in ("", ".."):
        folder = folder.resolve()
    endings = ["", *(f"-{number}" for number in range(2, 100))]
    places = [folder.parent / f"{folder.name}-corpus{ending}" for ending in endings]
    # Path.is_file raises an error for another user's private folder.
    made = [place for place in places if os.path.isfile(place / SEEN)]  # noqa: PTH113
    if usable := made or [place for place in places if not os.path.lexists(place)]:
        return usable[0]
    raise InputError(f"{places[0]} and its numbered names are all taken. {_import_advice(folder)}")


def _import(folder: Path, out: Path, options: ImportOptions, threads: int, say: Notify) -> int:
    """Import the screenshots as a new corpus, and return how many could be read."""
    *notes, _advice_to_label = import_corpus("images", folder, out, options, threads)
    for note in notes:
        say(note)
    return len(read_lines(out / _LABELS))


def _add(folder: Path, corpus: Path, options: ImportOptions, threads: int, say: Notify) -> int:
    """Import the screenshots into a corpus that exists, and return how many could be read."""
    with TemporaryDirectory(prefix=".", dir=corpus) as scratch:
        try:
            added = _import(folder, batch := Path(scratch, "new"), options, threads, say)
        except InputError as error:  # An unreadable file must not keep anyone from their labels.
            say(f"New screenshots cannot be added:\n{error}")
            return 0
        _move_frames(batch, corpus)
    return added


def _move_frames(batch: Path, corpus: Path) -> None:
    """Move the frames of one corpus to the end of another, under ids that it has never used."""
    with locked(file := corpus / _LABELS):
        old, new = read_lines(file), read_lines(batch / _LABELS)
        (images := corpus / "images").mkdir(exist_ok=True)
        taken = [*(line.labels.id for line in old), *RetiredIds(corpus).frames]
        ids = _unused([line.labels.id for line in new], [*taken, *(each.stem for each in images.iterdir())])
        for line in new:
            name, image = ids[line.labels.id], batch / line.labels.image
            image.replace(images / f"{name}{image.suffix}")
            line.fields.update(id=name, session=name, image=f"images/{name}{image.suffix}")
            if line.labels.duplicate_of:
                line.fields["duplicate_of"] = ids[line.labels.duplicate_of]
        write_lines(file, [*old, *new])


def _unused(wanted: list[str], taken: Iterable[str]) -> dict[str, str]:
    """Map each name to itself, or if that is taken in any letter case, to itself with a number."""
    used, names = set(map(str.casefold, taken)), {}
    for name in wanted:
        candidates = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
        names[name] = next(each for each in candidates if each.casefold() not in used)
        used.add(names[name].casefold())
    return names
