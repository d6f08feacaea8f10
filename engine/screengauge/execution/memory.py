"""The memory that a group of processes holds, with the pages that a fork shares counted once."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_FORKED_WITHOUT_EXEC = 0x40
"""Linux's PF_FORKNOEXEC."""
_SIZE = re.compile(r"^(\w+):\s+(\d+) kB$", re.MULTILINE)


def peak_bytes(process: psutil.Process) -> int:
    """Read one process's peak. macOS keeps none, and there it must be caught by asking often."""
    if sys.platform == "linux":
        return _sizes(process.pid, "status").get("VmHWM", 0)
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


def memory_bytes(processes: Iterable[psutil.Process], *, peak: bool) -> int:
    """Add up what the processes hold now, or with ``peak`` the most that each program has held."""
    if sys.platform == "linux":
        families = _families(process.pid for process in processes)
        return sum(_family_bytes(family, "VmHWM" if peak else "VmRSS") for family in families)
    total = 0
    for process in processes:
        with suppress(psutil.Error, OSError):
            total += peak_bytes(process) if peak else process.memory_info().rss
    return total


def _families(pids: Iterable[int]) -> list[dict[int, int | None]]:
    """Group each program with the copies that were forked from it. A member maps to what it is a copy of."""
    origins = {pid: _forked_from(pid) for pid in pids}
    families: dict[int, dict[int, int | None]] = defaultdict(dict)
    for pid, origin in origins.items():
        if origin is None or not _borrows_memory(pid, origin):
            head = pid
            while (above := origins.get(head)) is not None:
                head = above
            families[head][pid] = origin
    return list(families.values())


def _family_bytes(family: dict[int, int | None], measure: str) -> int:
    """Take what they hold together now, unless one of them alone has held more."""
    statuses = {pid: _sizes(pid, "status") for pid in family}
    largest = max(status.get(measure, 0) for status in statuses.values())
    if len(family) == 1:
        return largest
    shares = {pid: _sizes(pid, "smaps_rollup") for pid in family}
    own = files = 0
    for pid, origin in family.items():
        # One that left meanwhile has handed its share to the others, where it would be counted again.
        if _forked_from(pid) != origin or "VmRSS" not in _sizes(pid, "status"):
            continue
        # The shares of another user's process cannot be read, and then its pages count in full.
        own += shares[pid].get("Pss_Anon", statuses[pid].get("RssAnon", 0))
        own += shares[pid].get("Pss_Shmem", statuses[pid].get("RssShmem", 0))
        files += shares[pid].get("Pss_File", 0)
    # A library counts whole, as it does for a lone process, though other programs have a share in it.
    files = max(files, *(status.get("RssFile", 0) for status in statuses.values()))
    return max(largest, own + files)


def _forked_from(pid: int) -> int | None:
    """Find the parent of a process that has not started a program of its own."""
    with suppress(OSError, ValueError):
        _, parent, _, _, _, _, flags, *_ = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        if int(flags) & _FORKED_WITHOUT_EXEC:
            return int(parent)
    return None


def _borrows_memory(pid: int, parent: int) -> bool:
    """Tell a child of vfork, which reports its parent's very memory until it starts its program.

    A true fork maps files' pages afresh as it touches them, so its count of those is its own. The parent's is
    read on both sides of the child's, since another of its threads may be changing it.
    """
    before, child, after = (_sizes(each, "status").get("RssFile") for each in (parent, pid, parent))
    if before is None or child is None or after is None:
        return False
    return min(before, after) <= child <= max(before, after)


def _sizes(pid: int, name: str) -> dict[str, int]:
    """Read the sizes in a file of ``/proc``, in bytes. A process that has ended has none."""
    try:
        text = Path(f"/proc/{pid}/{name}").read_text("ascii", "replace")
    except OSError:
        return {}
    return {key: 1024 * int(kilobytes) for key, kilobytes in _SIZE.findall(text)}
