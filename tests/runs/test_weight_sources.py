"""Weights that changed by themselves are told from weights that the user changed."""

import pytest

from screengauge import ModelFile
from screengauge.runs.weight_sources import unasked_weights, without_locations

HUB, PACKAGE = "huggingface.co/maker/inference.onnx", "rapidocr/rec.onnx"


def side(setting, source, digest):
    return {"text_weights": setting}, [ModelFile("text recogniser", source, digest)]


@pytest.mark.parametrize(
    ("before", "after", "unasked"),
    [
        (("auto", HUB), ("auto", PACKAGE), True),
        (("auto", PACKAGE), ("auto", HUB), True),
        (("hub", HUB), ("auto", PACKAGE), True),
        (("hub", HUB), ("hub", HUB), True),
        (("rapidocr", PACKAGE), ("rapidocr", PACKAGE), True),
        (("auto", HUB), ("rapidocr", PACKAGE), False),
        (("rapidocr", PACKAGE), ("auto", HUB), False),
        (("auto", HUB), ("auto", "/own/rec.onnx"), False),
        (("/own", "/own/rec/inference.onnx"), ("/own", "/own/rec/inference.onnx"), False),
        (("auto", "C:\\own\\rec.onnx"), ("auto", "C:\\own\\rec.onnx"), False),
        ((None, HUB), (None, PACKAGE), False),  # A user's agent, whose code chooses.
    ],
)
def test_only_a_named_source_that_gives_other_files_is_unasked(before, after, unasked):
    assert bool(unasked_weights(side(*before, "1"), side(*after, "2"))) == unasked
    assert unasked_weights(side(*before, "1"), side(*after, "1")) is None


def test_a_file_with_no_digest_is_known_only_by_its_place():
    settings = {"text_weights": "auto", "text_detector": "/a", "characters": "/b", "threads": 1}
    models = [ModelFile("text detector", "/a", "1"), ModelFile("characters", "/b")]
    assert without_locations(settings, models) == {"characters": "/b", "threads": 1}


def test_a_change_of_text_models_is_asked_for_though_auto_then_gives_another_recogniser():
    small = side("auto", PACKAGE, "1")

    def pp_ocr(source, digest):
        settings, models = side("auto", source, digest)
        return settings, [ModelFile("text detector", source, digest), *models]

    assert unasked_weights(small, pp_ocr(HUB, "2")) is None
    assert unasked_weights(pp_ocr(HUB, "2"), small) is None
    assert unasked_weights(pp_ocr(HUB, "2"), pp_ocr(PACKAGE, "1"))
