"""RapidOCR, the peer, and the reference agent, loaded alike."""

from typing import Any

import numpy as np

from screengauge.agents.reference.inference import import_onnxruntime
from screengauge.agents.reference.settings import ReferencePart, ReferenceSettings
from screengauge.contract import Frame, TextLine
from screengauge.geometry import FrameBox


def reference_part() -> ReferencePart:
    """On the very weights that the peer loads."""
    return ReferenceSettings(text_weights="rapidocr").prepare(print)


class Peer:
    """RapidOCR's defaults on one thread. More threads spin, which would flatter us in CPU time."""

    def __init__(self) -> None:
        import_onnxruntime()
        from rapidocr import RapidOCR

        self._engine = RapidOCR(
            params={"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}
        )

    def read(self, frame: Frame) -> tuple[TextLine, ...]:
        result: Any = self._engine(np.ascontiguousarray(frame.pixels[..., ::-1]))
        if not result.txts:
            return ()
        return tuple(
            TextLine(text, FrameBox(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))
            for text, corners in zip(result.txts, result.boxes, strict=True)
        )
