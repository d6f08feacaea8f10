"""Choose by position among things that fit a description's words equally."""

from collections.abc import Callable

from screengauge.geometry import FrameBox
from screengauge.matching.description import Description, Rank
from screengauge.matching.fit import Fit
from screengauge.matching.screen import Screen, is_level, is_stacked

_SAME_PLACE_PX = 8


def by_position(description: Description, tied: list[Fit], screen: Screen) -> list[Fit]:
    """Keep those that lie where the description says. Where it says nothing of that, keep all."""
    backwards = bool({"bottom", "right"} & set(description.directions))
    for rank in sorted(description.ranks, key=lambda rank: not rank.axis):
        if backwards and len(description.ranks) == 1:  # As in "the second from the bottom".
            rank = rank._replace(number=-abs(rank.number))
        tied = _ranked(rank, tied, screen) or tied
    if distances := [fit.distance for fit in tied if fit.distance is not None]:
        limit = min(distances) + _SAME_PLACE_PX
        tied = [fit for fit in tied if fit.distance is not None and fit.distance <= limit]
    if description.directions:
        costs = [_cost(fit.thing.box, description.directions, tied) for fit in tied]
        tied = [fit for fit, cost in zip(tied, costs, strict=True) if cost <= min(costs) + _SAME_PLACE_PX]
    return tied


def may_be_counted(description: Description, fit: Fit, tied: list[Fit], screen: Screen) -> bool:
    """Tell whether a position may mean this thing, to someone who counts only some of the tied."""
    if _is_series(tied):
        return False
    lines = (
        [each for each in tied if test(each.thing.box, fit.thing.box)] for test in (is_level, is_stacked)
    )
    alike = [each for each in tied if each is fit or each.thing in fit.thing.twins]
    groups = [group for group in (*lines, alike) if len(group) > 1]
    chosen = ((by_position(description, group, screen), group) for group in groups)
    return not groups or any(fit in kept and len(kept) < len(group) for kept, group in chosen)


def _is_series(tied: list[Fit]) -> bool:
    """Tell whether things are of one sort, so that anyone would count them in the same way."""
    first, *others = (fit.thing for fit in tied)
    if all(each in first.twins for each in others) or all(fit.thing.row for fit in tied):
        return True
    in_line = any(all(test(first.box, each.box) for each in others) for test in (is_level, is_stacked))
    return in_line and all(each.role == first.role for each in others)


def _ranked(rank: Rank, tied: list[Fit], screen: Screen) -> list[Fit]:
    boxes = [fit.thing.box for fit in tied]
    if rank.axis == "column":
        groups = _grouped(sorted(boxes), is_stacked)
    else:
        rows = {row for fit in tied if (row := fit.thing.row)}
        if rank.axis == "row" and rows:  # A row that lacks this control still counts.
            edges = {(row.x1, row.x2) for row in rows}
            rows = {row for each in screen.controls if (row := each.row) and (row.x1, row.x2) in edges}
            ordered = sorted(rows, key=lambda row: row.y1)
            groups = [[fit.thing.box for fit in tied if fit.thing.row == row] for row in ordered]
        else:
            groups = _grouped(sorted(boxes, key=lambda box: box.centre.y), is_level)
        if not rank.axis:
            groups = [[box] for group in groups for box in sorted(group)]
    if not 0 < abs(rank.number) <= len(groups):
        return []
    chosen = groups[rank.number - 1 if rank.number > 0 else rank.number]
    return [fit for fit in tied if fit.thing.box in chosen]


def _grouped(boxes: list[FrameBox], together: Callable[[FrameBox, FrameBox], bool]) -> list[list[FrameBox]]:
    groups: list[list[FrameBox]] = []
    for box in boxes:
        if groups and together(groups[-1][0], box):
            groups[-1].append(box)
        else:
            groups.append([box])
    return groups


def _cost(box: FrameBox, directions: list[str], tied: list[Fit]) -> float:
    """Give how far a box is, in pixels, from the named edge or the middle of them all."""
    x, y = box.centre
    if set(directions) == {"middle"}:
        xs, ys = zip(*(fit.thing.box.centre for fit in tied), strict=True)
        return float(abs(x - (min(xs) + max(xs)) / 2) + abs(y - (min(ys) + max(ys)) / 2))
    costs = {"left": box.x1, "right": -box.x2, "top": y, "bottom": -y, "middle": 0}
    return sum(costs[direction] for direction in set(directions))
