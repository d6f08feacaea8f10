"""The ledger of surprises. They are found after a run, so the gate reads it again."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from screengauge.toml_file import read_toml_as


class Surprise(Struct, frozen=True, forbid_unknown_fields=True):
    what: Annotated[str, Meta(min_length=1)]
    status: Literal["open", "fixed", "filed"] = "open"
    check: str = ""
    """SCENARIO.CHECK."""
    no_check: str = ""
    """Why it could not become one."""
    link: str = ""
    """To where it was filed."""


class _Ledger(Struct, forbid_unknown_fields=True):
    surprise: list[Surprise] = []  # msgspec copies an empty default.


def ledger_row(location: Path, known: Mapping[str, Collection[str]]) -> dict[str, object]:
    """Check the ledger against each scenario's ``known`` checks. One run alone has its parent's ledger."""
    home = location.resolve().parent if (location / "task.md").exists() else location
    file, found = home / "surprises.toml", []
    for each in read_toml_as(file, "ledger", _Ledger).surprise if file.exists() else ():
        scenario, _, check = each.check.rpartition(".")
        exists = check in known[scenario] if scenario in known else (home / scenario / "task.md").exists()
        if each.status == "open":
            found.append(f"{each.what} (open)")
        elif each.status == "filed" and not each.link:
            found.append(f"{each.what} (filed, with no link)")
        elif not (exists if each.check else each.no_check):
            found.append(f"{each.what} (there is no check {each.check!r})")
    outcome, reply = ("miss", "\n".join(found)) if found else ("hit", "none is open")
    return {"path": "ledger", "target": "of surprises", "outcome": outcome, "reply": reply}
