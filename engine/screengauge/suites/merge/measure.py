"""Join the shards of a run into the run that one machine would have made."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import polars as pl
from msgspec import structs

from screengauge.episodes import EPISODES, files_of
from screengauge.errors import RunFolderError, UsageError, first_few
from screengauge.runs.folder import Run, holds_run, read_shard
from screengauge.runs.header import Findings, differences, what_ran
from screengauge.runs.rows import KEY
from screengauge.runs.writer import Attachment, Finished, Measurement, RunWriter
from screengauge.suites.merge.options import MergeOptions


def measure(options: MergeOptions, run: RunWriter) -> Measurement:
    given = [options.shards] if isinstance(options.shards, str | Path) else list(options.shards)
    if not given:
        raise UsageError("there are no shards to merge")
    folders = [folder for location in given for folder in _folders(Path(location), run.folder)]
    shards = _each_once(folders)
    first = shards[0].header
    assert first.shard is not None
    rows = pl.concat(shard.rows for shard in shards).sort(KEY)
    held, distinct = sum(shard.rows["frame"].n_unique() for shard in shards), rows["frame"].n_unique()
    if not held == distinct == first.shard.frames:
        raise RunFolderError(
            f"the shards hold {held} frames, {distinct} of them distinct, and should hold each of "
            f"{first.shard.frames} once; a rows.parquet is not its shard's own, so run the shards again"
        )
    started_at = min(shard.header.started_at for shard in shards)
    yield structs.replace(first, shard=None, started_at=started_at)
    if not (before := run.rows()).is_empty() and not before.equals(rows):
        raise run.refusal("holds other rows")
    for episode in (each for folder in folders for each in folder.glob(f"{EPISODES}/*/")):
        yield Attachment(f"{EPISODES}/{episode.name}", files_of(episode))
    yield Finished(rows, _joined_findings(shards))


def _folders(location: Path, out: Path) -> list[Path]:
    within = [] if holds_run(location) else sorted(filter(holds_run, location.glob("*")))
    return [folder for folder in within if folder.resolve() != out.resolve()] or [location]


def _each_once(folders: Sequence[Path]) -> list[Run]:
    """Read the shards in order, and refuse them unless they are all of one run's."""
    found: dict[int, tuple[Path, Run]] = {}
    for folder in folders:
        run = read_shard(folder)
        if (shard := run.header.shard) is None:
            raise RunFolderError(f"{folder} is a whole run; merge takes folders that were run with --shard")
        if run.header.findings.stopped:
            raise RunFolderError(f"{folder} stopped early; resume it to the end, and merge again")
        first, model = next(iter(found.values()), (folder, run))
        if unlike := differences(_shared(model), _shared(run), ("in the first", "in the second")):
            raise RunFolderError(f"{first} and {folder} are not shards of one run:\n  " + "\n  ".join(unlike))
        if shard.number in found:
            raise RunFolderError(f"{found[shard.number][0]} and {folder} are both shard {shard}; give one")
        found[shard.number], count = (folder, run), shard.of
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in found]:
        raise RunFolderError(f"missing shards: {first_few(missing)}; run them, and give all {count} folders")
    return [found[number][1] for number in sorted(found)]


def _shared(run: Run) -> dict[str, object]:
    """Give what shards must agree on. The commit is the only sign of a change to unseen code."""
    return what_ran(run.header) | {"shard.number": None, "commit": run.header.commit}


def _joined_findings(shards: Sequence[Run]) -> Findings:
    """Join the findings. A better convention is one that every shard found."""
    findings = [shard.header.findings for shard in shards]
    servers = tuple(sorted({server for each in findings for server in each.servers}))
    notes = tuple(sorted({note for each in findings for note in each.notes}))
    better = [each.better_convention for each in findings if each.better_convention]
    if len(better) < len(shards) or len({(e.convention, e.max_pixels, e.sizes) for e in better}) > 1:
        return Findings(servers, notes=notes)
    sizes = [len(shard.rows.filter(path="direct")) for shard in shards]
    rates = fmean([each.rate for each in better], sizes), fmean([each.rate_as_read for each in better], sizes)
    return Findings(servers, structs.replace(better[0], rate=rates[0], rate_as_read=rates[1]), notes)
