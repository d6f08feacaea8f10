"""Train the reader."""

from itertools import islice
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from training.export import export_reader
from training.fitting import autocast, fit
from training.labelled import Screen
from training.lines import CHARACTERS, UNKNOWN_STEP, Lines
from training.networks import Reader

_CALIBRATION_BATCHES, _ALIGNED_WEIGHT = 8, 1.5


def train_reader(work: Path, screens: list[Screen], random: Random, steps: int, out: Path) -> None:
    network = Reader(len(CHARACTERS) + 1).to(memory_format=torch.channels_last)
    batches = Lines(work / "art", screens, random).batches()

    def loss() -> Tensor:
        lines, texts, aligned = next(batches)
        with autocast():
            scores = network(torch.from_numpy(lines).contiguous(memory_format=torch.channels_last))
        lengths = [len(text) for text in texts]
        codes = torch.tensor([code for text in texts for code in text], dtype=torch.long)
        columns = scores.float().log_softmax(2).transpose(0, 1)
        total = functional.ctc_loss(columns, codes, [len(columns)] * len(texts), lengths, 0, "sum", True)
        # By CTC alone, a character is given at one step only, and is then often lost or given twice.
        by_step = functional.nll_loss(
            columns.permute(1, 2, 0), torch.from_numpy(aligned), ignore_index=UNKNOWN_STEP
        )
        return total / (sum(lengths) + len(texts)) + _ALIGNED_WEIGHT * by_step

    fit(network, loss, steps, work / "reader.pt")
    export_reader(network, (batch.pixels for batch in islice(batches, _CALIBRATION_BATCHES)), out)
