"""A vectorised reader for the commonest replies. It gives what ``read_place`` would, or declines."""

import numpy as np
import polars as pl

from screengauge.agents.conventions.candidates import REFUSAL

_N = r"-?[0-9]{1,9}(?:\.[0-9]{1,20})?"
_PAIR = rf"{_N}, ?{_N}"
_ARRAY = rf"\[{_PAIR}(?:, {_N}, {_N})?\]"
# Text that can hold no tag, object or fence.
_SIGN = r"[\w .,:;!?()=+*/%&#\x27\u2019\u2014-]"
_TEXT = rf"(?:{_SIGN}|[\n\x22]|\[[0-9][0-9, ]*\])*"
_WORDY_DELIMITERS = ["assistant", "analysis", "my response:", "my thought", "hinking..", "done thinking"]

_ASIDE = rf'"(?:label|thought|reasoning)": ?"{_SIGN}*"'
_KEYED = rf'"(?:point_2d|bbox_2d|box_2d|point|POINT|coordinate)": ?{_ARRAY}'
_OBJECT = rf'\{{\s*(?:{_ASIDE},\s*)?(?:"action": "(?:left_)?click", )?{_KEYED}(?:,\s*{_ASIDE})?\s*\}}'
_JSON = rf"(?:{_OBJECT}|\[\s*{_OBJECT}\s*\])"
_STRUCTURE = "|".join(
    (
        rf"{_JSON}|```json\n{_JSON}\n```",
        rf'<tool_call>\n\{{"name": "(?:computer|mobile)_use", "arguments": {_OBJECT}\}}\n</tool_call>',
        rf"<answer>\n?(?:{_OBJECT}|{_ARRAY})\n?</answer>",
        rf"(?:Action: )?click\((?:start_box='\({_PAIR}\)'|point='<point>{_N} {_N}</point>')\)",
        rf"<\|box_start\|>\({_N},{_N}\)(?:,\({_N},{_N}\))?<\|box_end\|>",
    )
)
_NAMED_STRUCTURE = rf'\{{"x": ?{_N}, ?"y": ?{_N}\}}|(?:pyautogui\.)?click\(x={_N}, ?y={_N}\)'
_SENTENCE = rf"[A-Z][a-zA-Z0-9 ,.\x27\x22-]* \({_PAIR}\)\.?"
_COMMAND = r"(?i:input tap|mousemove)"
# In a sentence, these may make its pair something other than the answer.
_DOUBT = (
    r"(?i)n't|\b(?:not|never|rather|instead|ignor|avoid|unlike|origin|range|scale|size|resolution|dimension|x)"
    rf"|(?:screen|screenshot|image|display) is|\(0, ?0\)|{_COMMAND}|(?:px|pixels) from|horizontal|{REFUSAL}"
)


def read_plain_places(replies: pl.Series) -> pl.DataFrame:
    """Return the columns of ``read_places``. A reply that is declined is not ``readable``."""
    text = pl.first()
    answers = replies.cast(pl.String).to_frame()
    answers = answers.select(pl.when(~text.str.contains_any(_WORDY_DELIMITERS)).then(text))
    answers = answers.select(text.str.replace(rf"^<think>{_TEXT}</think>\s*", ""))
    # Structure that ends a reply outranks the sentences before it, unless they may hold some too.
    closing = text.str.replace(rf"^{_TEXT}(?:\n|\. )([{{`<]|\[\s*\{{|(?:Action: |pyautogui\.)?click\()", "$1")
    prose = text.str.head(-closing.str.len_chars().cast(pl.Int64))
    has_more = prose.str.contains(rf"[\w.]\(|\w\w=|[\x22']\s*:|{_COMMAND}")
    answers = answers.select(pl.when(has_more).then(text).otherwise(closing))

    def is_all(pattern: str) -> pl.Series:
        return answers.to_series().str.contains(rf"^(?:{pattern})\n?$").fill_null(False)

    named, in_prose = is_all(_NAMED_STRUCTURE), is_all(_SENTENCE)
    doubted = answers.select(pl.when(in_prose).then(text).str.contains(_DOUBT).fill_null(False)).to_series()
    plain = named | is_all(rf"\({_PAIR}\)|{_ARRAY}|{_STRUCTURE}") | (in_prose & ~doubted)
    first, second = np.full((2, len(replies)), np.nan)
    first[plain.to_numpy()], second[plain.to_numpy()] = _centres(answers.to_series().filter(plain))
    columns = {"first": first, "second": second, "named": named, "readable": plain}
    return pl.DataFrame(columns, nan_to_null=True)


def _centres(answers: pl.Series) -> list[np.ndarray]:
    """Compute each answer's centre, from the two or four numbers outside its labels and its words."""
    numbers = answers.str.replace_all(rf'{_ASIDE}|_2d"|^[A-Z][^(]* \(', "").str.extract_all(_N)
    counts = numbers.list.len().to_numpy().astype(np.int64)
    ends, flat = counts.cumsum(), numbers.explode(empty_as_null=False).cast(pl.Float64).to_numpy()
    # A point is its own far corner.
    return [(flat[ends - counts + axis] + flat[ends - 2 + axis]) / 2 for axis in (0, 1)]
