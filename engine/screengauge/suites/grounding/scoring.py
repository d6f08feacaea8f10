"""Judge an agent's responses against the labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from screengauge.corpus.schema import LabelledFrame, Target
from screengauge.geometry import FrameBox, FramePoint, Size, point_array
from screengauge.runs.rows import Outcome, Row
from screengauge.suites.grounding.asking import Perceived, Response
from screengauge_kernels.hits import points_in_box, points_in_polygon


def score_frame(frame: LabelledFrame, items: Sequence[Perceived | Response]) -> Iterator[Row]:
    clicks = next((item.clicks for item in items if isinstance(item, Perceived)), None)
    size = Size(*frame.size)
    for response in items:
        if isinstance(response, Perceived):
            continue
        target, answer = frame.targets[response.index], response.answer
        marks, proposed = None, None
        if clicks is not None and response.path != "direct":
            # The frame's own marks count for `refine` too: a crop in the wrong place is a wrong choice.
            marks, proposed = len(clicks), _any_inside([*clicks, *answer.offered], target, size)
        outcome: Outcome
        if answer.point is not None and _any_inside([answer.point], target, size):
            outcome = "hit"
        elif proposed is False and response.fault != "error":
            outcome = "not_proposed"
        else:
            outcome = response.fault or ("abstained" if answer.point is None else "miss")
        x, y = map(float, answer.point) if answer.point is not None else (None, None)
        yield Row(
            target=target.id,
            frame=frame.id,
            game=frame.game,
            session=frame.session,
            scene_class=frame.scene_class,
            kind=target.kind,
            description=target.description,
            path=response.path,
            outcome=outcome,
            x=x,
            y=y,
            proposed=proposed,
            marks=marks,
            reply=answer.reply,
        )


def _any_inside(points: Sequence[FramePoint], target: Target, size: Size) -> bool:
    array = point_array(points)
    inside = points_in_box(array, np.array(FrameBox(*target.box).clipped(size), np.float64))
    if target.polygon:
        inside &= points_in_polygon(array, point_array(target.polygon))
    return bool(inside.any())
