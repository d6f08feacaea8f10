import json
import os
import subprocess
import sys
from itertools import groupby
from types import SimpleNamespace

import msgspec
import psutil
import pynvml
import pyperf
import pytest
import tomli_w

import screengauge as api
from harness import SUPPORT, alive, missing, real_corpus, screengauge, wait_until, write_labels
from paced import Idler, paced
from screengauge.desktop import xvfb
from screengauge.suites.latency import summary as latency
from screengauge.suites.latency.meter import Meter, this_machine
from scripted import frame

SPIN = [sys.executable, "-c", "while True: pass"]


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "my corpus"
    return write_labels(folder, [frame(folder, f"f{i}", "point 1 1", grey=40 * i) for i in range(3)])


@pytest.fixture
def quiet(monkeypatch):
    """The machine that runs the tests may really be busy."""
    monkeypatch.setattr(latency, "BUSY_SHARE", 2)


def budgets(folder, phases, **fields):
    phases = {name: {"percentile": 95, "ms": ms} for name, ms in phases.items()}
    text = tomli_w.dumps({"machine": msgspec.to_builtins(this_machine()), "phases": phases} | fields)
    (folder / "budgets.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return folder / "budgets.toml"


def verdicts(checks):
    return {check.name: check.verdict for check in checks.judgement.checks}


def logged(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_each_call_is_one_value_in_a_fresh_warmed_process(corpus, tmp_path):
    agent = paced(log=str(tmp_path / "log"), megabytes=300, threads=5)
    checks = api.run_latency(corpus, agent, tmp_path / "run", processes=3, values=7)

    calls = logged(tmp_path / "log")
    assert [len(list(each)) for _, each in groupby(calls, lambda call: call[1])] == [9, 9, 9]
    assert len({call[2] for call in calls}) == 27, "a cache by content must never hit"
    assert {call[3] for call in calls} == {"1"}
    assert list(checks.latency.phases) == ["perceive", "perceive.real", "perceive.paced", "perceive.steady"]
    steady = checks.latency.phases["perceive.steady"]
    assert (steady.n, steady.processes, steady.p50_ms.estimate) == (21, 3, 2.0)
    assert checks.latency.unmeasured["direct"] == "the agent has no direct"
    peak = checks.latency.footprints["agent"]
    assert 300 < peak.memory_mb < 600, "the memory was held only within each call"
    assert peak.threads >= 6
    assert checks.judgement.verdict == "no verdict"

    stored = pyperf.BenchmarkSuite.load(str(tmp_path / "run" / "pyperf.json"))
    whole = stored.get_benchmark("perceive")
    assert (whole.get_nrun(), whole.get_metadata()["loops"]) == (3, 1)
    assert [1000 * s for s in whole.get_values()] == pytest.approx(
        checks.timing.samples.filter(phase="perceive")["ms"].to_list()
    )
    assert set(stored.get_benchmark("perceive.steady").get_values()) == {0.002}
    assert api.open_checks(tmp_path / "run").latency == checks.latency
    assert "a stray line" in (tmp_path / "run" / "agent.log").read_text()


@pytest.mark.usefixtures("quiet")
def test_budgets_pass_and_fail_and_an_unmeasured_one_never_passes(corpus, tmp_path):
    phases = {"perceive.steady": 25, "perceive.paced": 2, "perceive.renamed": 9, "direct": 9}
    file = budgets(tmp_path, phases, memory_mb=10)
    checks = api.run_latency(corpus, paced(every=10), tmp_path / "run", budgets=file, processes=5, values=100)
    assert verdicts(checks) == {
        "budget perceive.steady": "pass",
        "budget perceive.paced": "fail",
        "budget perceive.renamed": "no verdict",
        "budget direct": "no verdict",
        "budget memory": "fail",
        "budget answers of perceive": "not judged",
    }
    assert checks.latency.phases["perceive.paced"].p50_ms.estimate == 1
    assert screengauge("gate", tmp_path / "run").returncode == 1

    file = budgets(tmp_path, {"perceive.paced": 20}, memory_mb=2000)
    checks = api.run_latency(corpus, paced(), tmp_path / "run", budgets=file, processes=3, values=60)
    assert checks.latency.looks > 1, "180 calls in three processes give a p95 no upper end"
    assert not (tmp_path / "run" / "gate.md").exists(), "the old verdict went with the old run"
    assert screengauge("gate", tmp_path / "run").returncode == 0


@pytest.mark.usefixtures("quiet")
def test_a_close_call_gets_three_looks_and_no_verdict(corpus, tmp_path):
    file = budgets(tmp_path, {"perceive.paced": 2})
    checks = api.run_latency(corpus, paced(every=20), budgets=file, processes=2, values=20)
    assert (checks.latency.looks, len(checks.timing.conditions.rounds)) == (3, 8)
    assert checks.judgement.verdict == "no verdict"


def test_on_another_machine_two_agents_take_turns_and_the_ratio_judges(corpus, tmp_path):
    file = budgets(tmp_path, {"perceive.paced": 9}, machine={"cpu": "Z80", "cores": 1, "system": "CP/M"})
    alone = api.run_latency(corpus, paced(), budgets=file, processes=2, values=2)
    assert (alone.judgement.verdict, alone.latency.looks) == ("no verdict", 1)
    assert "the budgets are for Z80" in alone.judgement.checks[0].reason

    slower, usual = (paced(ms=ms, log=str(tmp_path / "log")) for ms in (1.1, 1.0))
    checks = api.run_latency(
        corpus, slower, tmp_path / "run", against=usual, budgets=file, processes=2, values=2
    )
    found = verdicts(checks)
    assert (found["budget perceive.paced"], found["ratio perceive.steady"]) == ("not judged", "pass")
    assert found["ratio perceive.paced"] == checks.judgement.verdict == "fail"
    assert checks.latency.ratios["perceive.paced"].typical.estimate == pytest.approx(1.1)
    assert [call[0] for call in logged(tmp_path / "log")][:8] == [1.1, 1, 1, 1.1] * 2
    assert (tmp_path / "run" / "pyperf-against.json").exists()


def test_a_ratio_stands_in_only_for_what_it_judges(corpus, tmp_path, one_look):
    elsewhere = {"cpu": "Z80", "cores": 1, "system": "CP/M"}
    file = budgets(tmp_path, {"perceive.paced": 9, "direct": 9}, machine=elsewhere, memory_mb=200)
    agent = paced(megabytes=200, point=[1, 1])
    found = verdicts(api.run_latency(corpus, agent, against=paced(), budgets=file, processes=2, values=1))
    assert (found["budget direct"], found["ratio memory"]) == ("no verdict", "fail")


def test_an_agent_that_answers_nonsense_quickly_is_not_timed(corpus):
    with pytest.raises(api.ScreengaugeError, match="direct: 2 of 2 answers were unreadable"):
        api.run_latency(corpus, paced(point=[1]), calls="direct", processes=2, values=1)


def test_a_busy_machine_gives_no_verdict_unless_the_load_is_watched(corpus, tmp_path):
    me = psutil.Process()
    cores = me.cpu_affinity()
    me.cpu_affinity(cores[:2])
    try:
        file = budgets(tmp_path, {"perceive.paced": 9})
        # Started by a process that then exits, so that it is not among our descendants.
        starter = "import subprocess as s, sys; print(s.Popen(sys.argv[1:], stdout=s.DEVNULL).pid)"
        started = subprocess.run([sys.executable, "-c", starter, *SPIN], stdout=subprocess.PIPE)
        spinner = psutil.Process(int(started.stdout))
        try:
            options = {"budgets": file, "processes": 2, "values": 10}
            busy = api.run_latency(corpus, paced(megabytes=200), **options)
            meters = Meter({}, set()), Meter({"watched": [spinner]}, set())
            with meters[0].running(), meters[1].running():
                spun = spinner.cpu_times().user
                wait_until(lambda: spinner.cpu_times().user > spun + 1)
            options |= {"budgets": None, "watch": str(spinner.pid)}
            watched = api.run_latency(corpus, paced(megabytes=200), **options)
        finally:
            spinner.kill()
    finally:
        me.cpu_affinity(cores)
    assert busy.judgement.verdict == "no verdict"
    assert "the machine was busy: other programs took" in busy.judgement.checks[0].reason
    assert meters[1].round.others_share < meters[0].round.others_share - 0.05
    assert watched.latency.phases["perceive"].watched_cpu_ms > 0
    assert watched.latency.footprints["watched"].threads == 1


def test_a_command_names_its_phases_and_they_stay_text(corpus, tmp_path):
    (file := tmp_path / "a.toml").write_text(
        tomli_w.dumps({"kind": "command", "command": [sys.executable, str(SUPPORT / "paced.py")]})
    )
    arguments = "run", "latency", corpus, "--agent", file, "--out", tmp_path / "run", "--processes", 2
    result = json.loads(screengauge(*arguments, "--json", "--history", tmp_path / "past").stdout)
    assert result["phases"]["direct.encode"]["p95_ms"] == {"estimate": 3.5, "low": 3.5, "high": None}
    assert result["phases"]["direct"]["cpu_ms"] > 0
    if sys.platform != "win32":  # Where every process has threads of the system's.
        assert result["footprints"]["agent"]["threads"] == 1, "the process that relays calls is not the agent"
    shown = screengauge(*arguments, "--history", tmp_path / "past").stdout
    assert "<b>de\\x1b[31mcode</b>" in shown
    assert ("no GPU" in shown) == (not result["gpus"])
    assert max(map(len, shown.splitlines())) <= 80
    (history,) = (tmp_path / "past").iterdir()
    assert [line["phases"]["direct.encode"]["ms"] for line in logged(history)] == [3.5, 3.5]
    assert len(api.open_checks(tmp_path / "run").history) == 2

    history.write_text(history.read_text() + "{half a li")
    next_night = screengauge(*arguments, "--history", tmp_path / "past")
    assert (next_night.returncode, f"{history.name}:3 " in next_night.stderr.replace("\n", "")) == (0, True)
    assert len(api.open_checks(tmp_path / "run").history) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="pyperf runs `file` only there")
def test_the_programs_that_pyperf_runs_are_not_metered_as_the_agent(corpus, tmp_path, monkeypatch):
    (program := tmp_path / "file").write_text(
        f"#!{sys.executable}\nimport time\nopen(__file__ + '.ran', 'w').close()\n"
        "while time.process_time() < 0.3:\n    pass\n"
    )
    program.chmod(0o755)
    quick = api.run_latency(corpus, idler(), calls="direct", processes=2, values=3)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    checks = api.run_latency(corpus, idler(), calls="direct", processes=2, values=3)
    assert program.with_suffix(".ran").exists()
    assert checks.timing.samples["cpu_ms"].max() < 200
    assert checks.latency.footprints["agent"].threads == quick.latency.footprints["agent"].threads


def test_a_tick_sees_the_corpus_on_a_private_screen(corpus, tmp_path, monkeypatch):
    if not xvfb.available():
        missing("Xvfb is not installed")
    agent = paced(ticks=True, log=str(tmp_path / "log"))
    checks = api.run_latency(corpus, agent, calls="tick", processes=2, values=3)
    assert checks.latency.phases["tick"].n == 30
    assert {str(call[2]) for call in logged(tmp_path / "log")} == {
        str([[100, 100], [grey] * 3]) for grey in (0, 40, 80)
    }

    monkeypatch.setattr(xvfb, "available", lambda: False)
    with pytest.raises(api.ScreengaugeError, match="nothing to time: a tick needs Xvfb"):
        api.run_latency(corpus, agent, calls="tick")


def test_the_reference_agent_has_every_phase_that_is_budgeted(agent_file, tmp_path):
    if not xvfb.available():
        missing("Xvfb is not installed")
    text = (SUPPORT.parents[1] / "bench" / "budgets.toml").read_text().replace("[1920, 1080]", "[1280, 720]")
    (file := tmp_path / "budgets.toml").write_text(text.replace("cores = 2", "cores = 999"))
    corpus = real_corpus(tmp_path / "corpus", {"neverball-001"})
    checks = api.run_latency(corpus, agent_file, budgets=file, processes=2, values=1)
    assert len(checks.rows) > 10
    assert all("the budgets are for" in check.reason for check in checks.judgement.checks)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("raise", "ZeroDivisionError"), ("exit", "exit status 7"), ("hang", "no answer in 1 s")],
)
def test_a_failing_call_stops_the_run_and_leaves_no_old_verdict(corpus, tmp_path, fault, cause):
    api.run_latency(corpus, paced(), tmp_path / "run", processes=2, values=1)
    with pytest.raises(api.ScreengaugeError, match=f"failed in perceive on f.: .*{cause}"):
        api.run_latency(corpus, paced(fault=fault), tmp_path / "run", timeout=1)
    with pytest.raises(api.ScreengaugeError, match="failed or is still running"):
        api.open_checks(tmp_path / "run")
    assert not [child for child in psutil.Process().children() if "latency" in str(child.cmdline())]


def test_nothing_outlives_a_killed_run(corpus, tmp_path):
    agent = paced(fault="hang", log=str(log := tmp_path / "log"))
    (tmp_path / "a.toml").write_text(tomli_w.dumps(agent))
    command = [sys.executable, "-m", "screengauge", "run", "latency", corpus, "--agent", tmp_path / "a.toml"]
    with psutil.Popen([*command, "--out", tmp_path / "run"], cwd=SUPPORT) as parent:
        wait_until(lambda: log.exists() and len(log.read_text().splitlines()) == 4)
        children = parent.children(recursive=True)
        parent.kill()
    assert children
    wait_until(lambda: not any(map(alive, children)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[phases]\ndetect = {percentile = 95, ms = 1}", "names no call"),
        ("[phases]\ntick = {percentile = 0.95, ms = 1}", ">= 50"),
        ("[phases]\ntick = {percentile = 95, ms = inf}", "ms"),
        ("[phases]", "length >= 1"),
        ("frame_size = [7, 7]\n[phases]\ntick = {percentile = 95, ms = 1}", "no frames of 7x7"),
        ("[phases", "not valid TOML"),
    ],
)
def test_a_bad_budget_is_refused_with_its_cause(corpus, tmp_path, text, cause):
    (file := tmp_path / "b.toml").write_text(f'machine = {{cpu = "x", cores = 1, system = "y"}}\n{text}')
    with pytest.raises(api.ScreengaugeError, match=cause):
        api.run_latency(corpus, paced(), budgets=file)


def test_another_suites_run_is_left_alone(corpus, tmp_path):
    api.run_perception(corpus, paced(), tmp_path / "run")
    with pytest.raises(api.ScreengaugeError, match="holds a perception run"):
        api.run_latency(corpus, paced(), tmp_path / "run")
    with pytest.raises(api.ScreengaugeError, match="no running process"):
        api.run_latency(corpus, paced(), watch="no such server")
    (tmp_path / "run" / "void.txt").unlink()
    assert api.open_result(tmp_path / "run").summary.frames == 3


def test_a_gpus_readings_are_kept_and_one_that_it_lacks_is_left_out(monkeypatch):
    def unsupported(handle):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    stand_in = {
        "Init": lambda: None,
        "Shutdown": lambda: None,
        "DeviceGetCount": lambda: 1,
        "DeviceGetHandleByIndex": lambda index: index,
        "DeviceGetName": lambda handle: "Card",
        "DeviceGetMemoryInfo": lambda handle: SimpleNamespace(used=5e9),
        "DeviceGetUtilizationRates": unsupported,
        "DeviceGetCurrentClocksEventReasons": lambda handle: 0x41,
        "DeviceGetComputeRunningProcesses": lambda handle: [
            SimpleNamespace(pid=pid, usedGpuMemory=used)
            for pid, used in ((os.getpid(), 2e9), (-1, 3e9), (-2, None))
        ],
    }
    for name, function in stand_in.items():
        assert hasattr(pynvml, f"nvml{name}")
        monkeypatch.setattr(pynvml, f"nvml{name}", function)
    meter = Meter({"agent": [psutil.Process()]}, set())
    with meter.running():
        pass
    assert msgspec.structs.astuple(*meter.round.gpus) == ("Card", 5000, None, ("heat",))
    assert meter.round.footprints["agent"].gpu_memory_mb == 2000
    assert latency.why_busy(SimpleNamespace(rounds=(meter.round,))) == "Card was throttled (heat)"


def idler(**options):
    return {"kind": "python", "factory": Idler, "options": options}


@pytest.mark.parametrize(
    ("options", "check", "verdict", "words"),
    [
        ({"abstains_every": 1}, "ratio answers of direct", "no verdict", "abstained in 20 of 20"),
        ({"abstains_every": 2}, "ratio answers of direct", "no verdict", "abstained in 10 of 20"),
        ({"phase": None}, "ratio direct.detect", "no verdict", "never ran this phase"),
        ({"phase": "find"}, "ratio direct.detect", "not judged", "has direct.find instead"),
    ],
)
def test_an_agent_that_skips_the_work_is_not_faster(corpus, one_look, options, check, verdict, words):
    checks = api.run_latency(corpus, idler(**options), against=idler(), margin=1000, processes=2, values=10)
    (found,) = (each for each in checks.judgement.checks if each.name == check)
    assert (found.verdict, words in found.reason) == (verdict, True)


def test_nor_does_it_meet_a_budget_unless_nothing_was_there(corpus, tmp_path, quiet):
    def judged():
        limits = budgets(tmp_path, {"direct.detect": 1000})
        return api.run_latency(corpus, idler(abstains_every=1), budgets=limits, processes=2, values=50)

    assert verdicts(judged()) == {"budget direct.detect": "pass", "budget answers of direct": "no verdict"}
    write_labels(corpus, [frame(corpus, "f", {"description": "gone", "box": None, "absent": True})])
    assert verdicts(judged()) == {"budget direct.detect": "pass"}
