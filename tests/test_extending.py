"""The examples of docs/architecture.md, added to a copy of the package exactly as that page says."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from harness import ROOT, write_labels
from scripted import frame

PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    package = shutil.copytree(
        ROOT / "engine" / "screengauge", tmp_path_factory.mktemp("copy") / "screengauge"
    )
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(code, "utf-8")
    for table, name, line in re.findall(r"a line in `(\w+)` in `(\S+)`.*?`(\"\w+\": .*?,)`", PAGE, re.DOTALL):
        text = (package / name).read_text("utf-8")
        (package / name).write_text(text.replace(f"{table} = {{\n", f"{table} = {{\n    {line}\n"), "utf-8")

    def run(*arguments):
        command = [sys.executable, "-m", "screengauge", *map(str, arguments)]
        return subprocess.run(command, cwd=package.parent, capture_output=True, encoding="utf-8", check=False)

    return run


def test_the_suite_is_run_gated_and_reported(extended, tmp_path):
    (tmp_path / "lines").write_text("a cat\na dog\n")
    (agent := tmp_path / "agent.toml").write_text('kind = "fixed"\npoint = [20, 20]')
    done = extended("run", "blank-screen", tmp_path / "lines", "--agent", agent, "--out", tmp_path / "run")
    assert (
        done.returncode,
        "Blank screen: 2 descriptions" in done.stdout,
        "blank a dog: fail" in done.stdout,
    ) == (0, True, True)
    assert [extended(verb, tmp_path / "run").returncode for verb in ("gate", "report")] == [1, 0]
    assert "<td>2</td>" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_the_kind_is_measured_and_the_breakdown_is_compared_and_shown(extended, tmp_path):
    corpus, out = write_labels(tmp_path, [frame(tmp_path, "f", "it")]), tmp_path / "run"
    (agent := tmp_path / "agent.toml").write_text('kind = "fixed"\npoint = [20, 20]')
    done = extended("run", "grounding", corpus, "--agent", agent, "--out", out, "--json")
    assert json.loads(done.stdout)["by_presence"]["present"]["direct"]["hits"] == 1
    assert "by presence" in extended("compare", out, out).stdout
    assert extended("report", out, "--baseline", out).returncode == 0
    assert '<select name="presence">' in (out / "report.html").read_text("utf-8")
