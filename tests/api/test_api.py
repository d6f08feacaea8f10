"""The public names, their documentation, and the functions that judge."""

import inspect
import json
import re

import polars as pl
import pytest

import screengauge as api
from harness import ROOT, write_labels
from scripted import frame


def test_dir_lists_every_name_of_the_manual():
    table = (ROOT / "docs" / "api.md").read_text("utf-8")
    documented = set(re.findall(r"`(\w+)\(", table)) - {"help"}
    assert {"gate", "compare", "baseline", "report", "run_grounding"} <= documented <= set(dir(api))


@pytest.mark.parametrize("name", [name for name in dir(api) if inspect.isfunction(getattr(api, name))])
def test_a_public_function_explains_each_argument(name):
    function = getattr(api, name)
    assert [each for each in inspect.signature(function).parameters if each not in function.__doc__] == []


def test_a_drop_is_gated_compared_and_reported(tmp_path):
    corpus = write_labels(tmp_path, [frame(tmp_path, f"f{i}", "it") for i in range(80)])
    for name, misses in (("before", 0), ("after", 20)):
        points = ({"target": f"f{i}-0", "point": [1 if i < misses else 20, 20]} for i in range(80))
        (tmp_path / "points").write_text("\n".join(map(json.dumps, points)))
        api.score(corpus, tmp_path / "points", tmp_path / name)
    before, after = str(tmp_path / "before"), str(tmp_path / "after")
    baseline = api.baseline(before, tmp_path / "baseline.json")
    assert [api.gate(run, baseline).verdict for run in (before, after)] == ["pass", "fail"]
    with pytest.raises(api.ScreengaugeError, match="expected the path of a run folder"):
        api.gate(api.open_result(before), baseline)
    assert api.gate(before).verdict == "no verdict"
    assert len(api.compare(baseline, after).lost) == 20
    assert "<h1>Fail</h1>" in api.report(after).read_text("utf-8")
    assert api.open_result(after).rates.filter(pl.col("by") == "overall")["hits"].item() == 60
