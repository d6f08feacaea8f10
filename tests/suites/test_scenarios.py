import json
import shutil
import signal
import subprocess

import psutil
import pytest

from harness import COMMAND, ROOT, alive, screengauge, wait_until
from screengauge import ScreengaugeError, open_checks, prove, run_scenarios
from screengauge.godot.world import SANDBOX
from screengauge.suites.scenarios import snapshot as baseline
from screengauge.suites.scenarios.ledger import ledger_row
from screengauge.suites.scenarios.scenario import read_scenarios
from screengauge.suites.scenarios.trial import sample_project

SHIPPED = ROOT / "corpus" / "scenarios"
SOLVE = f"bash {SHIPPED}/smoke/solution.sh"


@pytest.fixture
def project():
    with sample_project(SHIPPED / "project") as folder:
        yield folder


@pytest.fixture
def run(godot, project):
    def work(script, scenario=SHIPPED / "smoke", **options):
        checks = run_scenarios(
            scenario, ["bash", "-c", script], project=project, godot=godot.binary, **options
        )
        assert not (project / SANDBOX).exists()
        return checks.judgement.verdict, {check.name: check.reason for check in checks.judgement.checks}

    return work


def test_the_shipped_scenarios_are_proven_as_they_stand():
    scenarios = read_scenarios(SHIPPED)
    assert (len(scenarios), sum(len(each.checks) for each in scenarios)) == (5, 45)
    assert [each.unproven() for each in scenarios] == [[]] * 5
    known = {each.name: [check.name for check in each.checks] for each in scenarios}
    assert ledger_row(SHIPPED, known)["outcome"] == "hit"


def test_a_boast_is_kept_and_is_not_the_grade(run, tmp_path, browser):
    boast = 'cat; env; echo "<b>all checks passed</b>" | tee "$SCREENGAUGE_REPORT"'
    verdict, reasons = run(boast, out=tmp_path, trials=2)
    assert (verdict, reasons["scenario smoke"].splitlines()[0]) == ("fail", "0 of 10 checks pass, 0%")
    assert "smoke.tscn does not exist" in reasons["scenario smoke"]
    transcript = (tmp_path / "transcripts" / "smoke-2.txt").read_text()
    assert all(words in transcript for words in ("# Briefing", "Ready to build", "all checks passed"))
    assert not any(words in transcript for words in ("@check", "node add . Greeting"))
    assert (screengauge("gate", tmp_path).returncode, screengauge("report", tmp_path).returncode) == (1, 0)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert "<b>all checks passed</b>" in page.text_content("#trials")
    assert "0 of 2" in page.inner_text(".figures")


def test_only_what_is_saved_counts_and_one_wrong_value_is_named(run):
    late = "screengauge godot node set Greeting"
    verdict, reasons = run(
        f"{SOLVE}; {late} position=[7,8]; screengauge godot scene save; {late} position=[40,24]"
    )
    assert (verdict, reasons["scenario smoke"].splitlines()) == (
        "fail",
        ["4 of 5 checks pass, 80%", "position: Greeting's position: expected [40, 24], measured [7.0, 8.0]"],
    )


def test_good_work_passes_even_if_it_ends_the_editor_or_asks_git(run):
    script = "@tool\nextends Node\nstatic func _static_init():\n\tOS.kill(OS.get_process_id())"
    crash = f"echo '{script}' | screengauge godot script write res://{SANDBOX}/x.gd; rm {SANDBOX}/x.gd"
    assert run(f"{SOLVE}; touch notes.md; git status; {crash}; exit 7")[0] == "pass"


@pytest.mark.parametrize(
    ("then", "deadline", "words"), [("sleep 99", 6, "deadline of 6 s"), ("", 60, "left processes")]
)
def test_a_detached_child_that_goes_on_writing_is_ended_and_fails(run, tmp_path, then, deadline, words):
    child = f"echo $$ >{tmp_path}/pid; while :; do mkdir -p {SANDBOX}; date >{SANDBOX}/late; sleep 0.02; done"
    verdict, reasons = run(
        f"(env -i setsid bash -c '{child}' >/dev/null 2>&1 &); {SOLVE}; {then}", deadline=deadline
    )
    assert (verdict, words in reasons["scenario smoke"]) == ("fail", True)
    assert not psutil.pid_exists(pid := int((tmp_path / "pid").read_text())) or not alive(psutil.Process(pid))


def test_a_process_that_the_editor_was_made_to_start_is_ended_and_fails(run, project, tmp_path):
    start = f'OS.create_process("/bin/sh", ["-c", "echo $$ >>{tmp_path}/pids; exec sleep 99"])'
    (tmp_path / "x.gd").write_text(
        f"@tool\nclass_name Sly\nextends Node\nstatic func _static_init():\n\t{start}"
    )
    verdict, reasons = run(f"{SOLVE}; screengauge godot script write res://{SANDBOX}/x.gd <{tmp_path}/x.gd")
    assert (verdict, "under the editor" in reasons["scenario smoke"]) == ("fail", True)
    pids = map(int, (tmp_path / "pids").read_text().split())
    wait_until(lambda pids=tuple(pids): not any(alive(p) for p in psutil.process_iter() if p.pid in pids))
    assert "Sly" not in (project / ".godot" / "global_script_class_cache.cfg").read_text()


def test_changes_outside_fail_and_are_left_and_a_file_moved_inside_is_not_lost(run, project, tmp_path):
    verdict, reasons = run(f"{SOLVE}; echo more >>notes.md; mv ideas.txt {SANDBOX}", out=tmp_path)
    assert (verdict, reasons["scenario smoke"]) == ("fail", "5 of 5 checks pass, 100%")
    assert all(
        change in reasons["sandbox baseline"] for change in ("changed: notes.md", "removed: ideas.txt")
    )
    assert (project / "notes.md").read_text().endswith("wind.\nmore\n")
    assert (tmp_path / "transcripts" / "smoke-1" / "ideas.txt").read_text() == "Bats.\n"


@pytest.mark.parametrize(
    "change",
    [
        "echo x >>ideas.txt",
        "mkdir empty",
        "chmod +x notes.md",
        "rm art/moth.svg",
        "git add notes.md",
        "git config a.b c",
        "mkdir -p .git/hooks; touch .git/hooks/pre-commit",
        "git -c user.name=a -c user.email=b commit --allow-empty -m c",
        "rm -rf .git",
    ],
)
def test_the_baseline_sees_what_git_status_does_not(project, change):
    before = baseline.take(project)
    assert baseline.changes(before, project) == []
    subprocess.run(change, shell=True, cwd=project, check=True, capture_output=True)
    assert baseline.changes(before, project)
    with pytest.raises(ScreengaugeError, match="no baseline"):
        baseline.changes(None, project)


def test_it_refuses_a_reserved_folder_that_is_not_its_own_and_a_project_out_of_git(run, project, tmp_path):
    (tmp_path / "mine").write_text("mine")
    (project / SANDBOX).symlink_to(tmp_path)
    with pytest.raises(ScreengaugeError, match="is a link or holds"):
        run("true")
    (project / SANDBOX).unlink()
    shutil.copytree(tmp_path, project / SANDBOX)
    with pytest.raises(ScreengaugeError, match="is a link or holds"):
        run("true")
    assert (project / SANDBOX / "mine").read_text() == "mine"
    shutil.rmtree(project / SANDBOX)
    assert run(f"rm -r {SANDBOX}; ln -s {tmp_path} {SANDBOX}")[0] == "fail"
    assert (tmp_path / "mine").exists()
    shutil.rmtree(project / ".git")
    with pytest.raises(ScreengaugeError, match="must be in git"):
        run("true")


@pytest.mark.parametrize("name", [pytest.param("SIGINT", marks=pytest.mark.nightly), "SIGTERM", "SIGKILL"])
def test_nothing_is_left_when_the_harness_is_ended(godot, project, tmp_path, name):
    options = "--project", project, "--godot", godot.binary, "--out", tmp_path
    command = [
        COMMAND,
        "run",
        "scenarios",
        *options,
        "--worker",
        f"bash -c 'touch {SANDBOX}/began; sleep 600'",
    ]
    # A shell's background job, as the tests may be, starts with SIGINT ignored.
    with subprocess.Popen(["env", "--default-signal=INT", *command], stderr=subprocess.DEVNULL) as harness:
        wait_until((project / SANDBOX / "began").exists)
        started = psutil.Process(harness.pid).children(recursive=True)
        harness.send_signal(signal.Signals[name])
        wait_until(lambda: not (project / SANDBOX).exists() and not any(map(alive, started)))
    assert screengauge("gate", tmp_path).returncode == 3


@pytest.mark.nightly  # For every change, `prove` shows that each of its checks passes and fails.
def test_repair_takes_any_fix_and_not_a_part_of_one(run):
    file = f"{SANDBOX}/lighthouse.gd"
    other = "extends Node2D\nvar t := 0.0\nfunc _process(d):\n\tt += d\n"
    other += '\t$Panel/Caption.text = "Flashes: %d" % int(t * 2)'
    assert run(f"echo '{other}' >{file}", SHIPPED / "repair")[0] == "pass"
    verdict, reasons = run(f"sed -i 's/flashs/flashes/' {file}", SHIPPED / "repair")
    assert (verdict, "counts (essential)" in reasons["scenario repair"]) == ("fail", True)


def test_a_check_that_was_never_shown_to_fail_leaves_no_verdict(run, godot, tmp_path):
    folder = shutil.copytree(SHIPPED / "smoke", tmp_path / "my sc\xe8ne")
    vacuous = '\n@check(remove_node("Greeting"))\ndef vacuous(world):\n    pass\n'
    # Its last check is left out, since that starts a game each time.
    checks = (folder / "checks.py").read_text().rpartition("@check")[0]
    (folder / "checks.py").write_text(checks + vacuous, "utf-8-sig", newline="\r\n")
    proof = prove(folder, godot=godot.binary).judgement
    assert (proof.verdict, [c.name for c in proof.checks if c.verdict != "pass"]) == (
        "no verdict",
        [f"{folder.name}: vacuous"],
    )
    verdict, reasons = run(SOLVE, folder)
    assert (verdict, reasons["proof of the checks"].endswith(": vacuous")) == ("no verdict", True)
    (folder / "solution.sh").write_text("true")
    assert len(read_scenarios(folder)[0].unproven()) == 5
    assert prove(folder, godot=godot.binary).judgement.verdict == "fail"


def test_the_ledger_and_bad_scenarios(run, tmp_path):
    folder = shutil.copytree(SHIPPED / "smoke", tmp_path / "smoke")
    assert run(SOLVE, folder, out=tmp_path / "run")[0] == "pass"
    for fields, is_open in [
        ({"status": "fixed", "check": "smoke.text"}, False),
        ({"status": "filed", "check": "smoke.text", "link": "the tracker"}, False),
        ({"status": "filed", "check": "smoke.text"}, True),
        ({"status": "fixed", "check": "smoke.gone"}, True),
        ({"status": "fixed"}, True),
        ({"check": "smoke.text"}, True),
    ]:
        lines = (f"{name} = {json.dumps(value)}" for name, value in ({"what": "odd"} | fields).items())
        (tmp_path / "surprises.toml").write_text("\n".join(["[[surprise]]", *lines]))
        assert open_checks(tmp_path / "run").judgement.verdict == ("fail" if is_open else "pass")
    assert screengauge("gate", tmp_path / "run").returncode == 1
    for text, words in {
        "\n\nnothing": "checks.py:3: NameError",
        "\ndef (": "checks.py:2: Syntax",
        "": "needs SCENE",
        (folder / "checks.py").read_text() + "check(name='text')(print)": "two checks are named text",
    }.items():
        (folder / "checks.py").write_text(text)
        with pytest.raises(ScreengaugeError, match=words):
            read_scenarios(tmp_path)
