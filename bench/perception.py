"""Our whole perception against RapidOCR's text alone: CPU time and lines read, in turns on each frame."""

import time

import cv2
import polars as pl

from peer import Peer, reference_part
from screengauge.agents.reference.perception import Perceiver
from screengauge.contract import Frame
from screengauge.corpus.lines import readings
from screengauge.images import StoredFrame
from targets import conclude, corpus_argument


def main() -> None:
    corpus = corpus_argument(__doc__)
    cv2.setNumThreads(1)
    reference = reference_part()
    perceiver = Perceiver(reference.chosen, reference.sight)
    readers = {"ours": lambda frame: perceiver.perceive_afresh(frame).texts, "peer": Peer().read}
    for read in readers.values():
        read(Frame(StoredFrame(corpus.frames[-1].image).pixels))
    measured = []
    for index, entry in enumerate(corpus.frames):
        frame, labels = Frame(StoredFrame(entry.image).pixels), entry.labels
        row: dict[str, object] = {"game": labels.game, "size": str(frame.size), "lines": len(labels.texts)}
        for name in sorted(readers, reverse=index % 2 == 0):
            started = time.process_time()
            found = readers[name](frame)
            row[f"{name}_s"] = time.process_time() - started
            row[f"{name}_read"] = sum(not reading.edits for reading in readings(labels.texts, found))
        measured.append(row)
    table = pl.DataFrame(measured).with_columns(all=pl.lit("all"))
    print(f"{'':14}frames  ours s  peer s  ratio  lines  ours read  peer read")
    for grouping in ("game", "size", "all"):
        for (name,), part in table.sort(grouping).group_by(grouping, maintain_order=True):
            total = part.sum().row(0, named=True)
            ours, peer = total["ours_s"] / len(part), total["peer_s"] / len(part)
            print(
                f"{name:14}{len(part):6}{ours:8.3f}{peer:8.3f}{ours / peer:7.2f}"
                f"{total['lines']:7}{total['ours_read']:11}{total['peer_read']:11}"
            )
    conclude(
        {
            "at most half the peer's CPU time": ours <= peer / 2,
            "lines read within 1 point of the peer": total["lines"] > 0
            and total["ours_read"] >= total["peer_read"] - total["lines"] / 100,
        }
    )


if __name__ == "__main__":
    main()
