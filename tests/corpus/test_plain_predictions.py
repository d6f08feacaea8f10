"""The faster reader of predictions gives what the usual one does, or declines."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screengauge.corpus.plain_predictions import read_plain_predictions
from screengauge.corpus.predictions import _read_any_form

NUMBERS = st.integers(-5000, 5000) | st.floats(0.001, 1e6) | st.floats(-1e6, -0.001)
TEXTS = st.text(st.characters(codec="utf-8", max_codepoint=0xFFFF), min_size=1) | st.sampled_from(
    ["null", "7"]
)
ANSWERS = st.fixed_dictionaries({"point": st.none() | st.tuples(NUMBERS, NUMBERS)}) | st.fixed_dictionaries(
    {"reply": st.just("") | TEXTS}
)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(TEXTS, ANSWERS), min_size=1), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_both_readers_agree(tmp_path_factory, answers, escaped, ending):
    lines = [json.dumps({"target": name} | answer, ensure_ascii=escaped) for name, answer in answers]
    (file := tmp_path_factory.getbasetemp() / "plain.jsonl").write_bytes(ending.join(lines).encode())
    usual = _read_any_form(file, problems := [])
    plain = read_plain_predictions(file)
    assert (problems, plain.schema, plain.rows()) == ([], usual.schema, usual.rows())


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b'{"target": "b"}',
        b'{"target": "", "point": [1, 2]}',
        b'{"target": "%b", "point": [1, 2]}' % (b"b" * 1001),
        b'{"target": "b", "point": [1, 2, 3]}',
        b'{"target": "b", "point": [01, 2]}',
        b'{"target": "b", "point": [1, 2], "replu": "x"}',
        b'{"target": "b", "reply": null}',
        b'{"target": "b", "reply": "\\ud800"}',
        b'{"target": "b", "reply": "\xff"}',
    ],
    ids=lambda line: repr(line[:50]),
)
def test_a_file_with_one_other_line_is_declined(tmp_path, line):
    usual = b'{"target": "a", "point": [1, 2]}\n'
    (file := tmp_path / "answers.jsonl").write_bytes(usual + line + b"\n" + usual)
    assert read_plain_predictions(file) is None
