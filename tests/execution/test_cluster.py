"""A real scheduler and two workers on the loopback. On Linux, the workers cannot see the client's files."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, nullcontext, suppress

import onnx
import psutil
import pytest

import screengauge as api
from drawn import squares_corpus
from harness import COMMAND, EXAMPLES, alive, real_corpus, screengauge, wait_until, write_labels
from screengauge.agents.agent_file import read_agent
from screengauge.agents.bundle import bundle_of
from screengauge.errors import WorkerError
from scripted import frame

AGENT = """
import os, pathlib, time
import helper, screengauge

class Agent:
    def __init__(self, place):
        self.x = float(pathlib.Path(place).read_text())

    def declare(self):
        weights = screengauge.ModelFile("model", "weights", os.environ.get("WEIGHTS", "0"))
        return screengauge.Declaration({"runtime": os.environ.get("RUNTIME", "1")}, models=(weights,))

    def direct(self, frame, description):
        if description == "crash":
            os._exit(1)
        time.sleep(helper.PAUSE_S)
        return self.x, int(frame.pixels[0, 0, 0])
"""
HIDING = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"']


class Cluster:
    def __init__(self, root, stack):
        self.root, self._stack, self.client = root, stack, root / "client"
        self.client.mkdir()
        file = root / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, **environment):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            count = len(client.nthreads())
            hiding = [*HIDING, self.client]
            can_hide = shutil.which("unshare") and not subprocess.run([*hiding, "true"]).returncode
            options = "--nthreads", 1, "--no-nanny", "--local-directory", self.root
            worker = self._start(
                "worker", self.address, *options, before=hiding if can_hide else (), **environment
            )
            client.wait_for_workers(count + 1, 90)
        return worker

    def remove(self, worker):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            count = len(client.nthreads())
            worker.kill()
            wait_until(lambda: len(client.nthreads()) < count)

    def _start(self, *arguments, before=(), **environment):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = list(map(str, [*before, sys.executable, "-m", "dask", *arguments, *local]))
        environment |= {"SCREENGAUGE_CACHE": str(self.root / "cache"), "TMPDIR": str(self.root)}
        process = psutil.Popen(
            command, cwd=self.root, env=os.environ | environment, stderr=subprocess.DEVNULL
        )
        self._stack.callback(end, process)
        return process


def end(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()
    process.communicate()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        made = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        made.workers = [made.add_worker(), made.add_worker()]
        yield made


@pytest.fixture
def home(cluster, request):
    """Only the client has it."""
    (folder := cluster.client / f"caf\xe9 {len(list(cluster.client.iterdir()))}" / "agent").mkdir(
        parents=True
    )
    (folder / "mine.py").write_text(AGENT)
    (folder / "helper.py").write_text("PAUSE_S = 0.2")
    (folder.parent / "x.txt").write_text("20")
    (folder / "secret.env").write_text("KEY=1")
    (folder / "a.toml").write_text('kind = "python"\nfactory = "mine:Agent"\noptions.place = "../x.txt"')
    write_labels(folder / "corpus", [frame(folder / "corpus", f"f{i}", "it", grey=2 * i) for i in range(24)])
    return folder


def test_the_reference_agents_rows_are_a_local_runs(cluster, home, agent_file):
    corpus = real_corpus(home / "real", {"neverball-001", "supertux-008"})
    local = api.run_grounding(corpus, agent_file, home / "local")
    arguments = "run", "grounding", corpus, "--agent", agent_file, "--scheduler", cluster.address
    done = screengauge(*arguments, "--out", home / "remote")
    assert (done.returncode, "Dask workers: 2" in done.stderr) == (0, True), done.stderr
    assert api.open_result(home / "remote").rows.equals(local.rows)
    # Only a header that says the same of what ran is resumed.
    assert screengauge(*arguments, "--out", home / "local").returncode == 0
    wait_until(
        lambda: not any("spawn_main" in str(c.cmdline()) for w in cluster.workers for c in w.children())
    )


def test_own_weights_travel_and_keep_their_names(cluster, home, spec):
    import runpy

    onnx.save(runpy.run_path(str(EXAMPLES / "onnx" / "make_detector.py"))["detector"](), home / "d.onnx")
    (home / "b.toml").write_text('text_weights = "rapidocr"\nelement_detector = "d.onnx"')
    arguments = squares_corpus(home / "squares"), home / "b.toml"
    remote, local = api.run_perception(*arguments, scheduler=cluster.address), api.run_perception(*arguments)
    assert remote.rows.equals(local.rows)
    assert (remote.header.models, remote.header.agent) == (local.header.models, local.header.agent)


def test_only_the_agents_code_and_the_files_that_it_names_travel(home):
    assert set(bundle_of(read_agent(home / "a.toml")).files) == {"agent/mine.py", "agent/helper.py", "x.txt"}


def test_a_factory_in_the_current_folder_travels_and_an_installed_one_takes_nothing(
    cluster, home, monkeypatch
):
    monkeypatch.chdir(home)
    (home / "files").mkdir()
    (moved := home / "files" / "a.toml").write_text((home / "a.toml").read_text().replace("../", "../../"))
    assert (
        api.run_grounding(home / "corpus", moved, scheduler=cluster.address, shard="1/12").summary.first_error
        is None
    )
    assert not bundle_of(read_agent({"kind": "python", "factory": "json.decoder:JSONDecoder"})).files


def test_an_agents_own_interpreter_is_used_where_it_lies(cluster, home):
    file, python = home / "a.toml", os.path.relpath(sys.executable, home)
    file.write_text(f"python = '{python}'\n{file.read_text()}")
    assert set(bundle_of(read_agent(file)).files) == {"agent/mine.py", "agent/helper.py", "x.txt"}
    rows = api.run_grounding(home / "corpus", file, scheduler=cluster.address, shard="1/12").rows
    assert rows["x"].to_list() == [20, 20]


def test_a_crash_costs_only_its_frame_and_no_dask_worker(cluster, home):
    write_labels(home / "two", [frame(home / "two", name, name, grey=20) for name in ("crash", "it")])
    rows = api.run_grounding(home / "two", home / "a.toml", scheduler=cluster.address).rows
    assert rows["outcome"].to_list() == ["error", "hit"]
    assert all(map(alive, cluster.workers))


def test_a_worker_killed_midway_loses_nothing(cluster, home):
    victim, children = cluster.workers[0], []

    def kill_once(done, total):
        if 0 < done < total and not children:
            children.extend(victim.children(recursive=True))
            cluster.remove(victim)

    def progress(activity):
        return nullcontext(kill_once if activity == "Measuring frames" else lambda done, total: None)

    remote = api.run_grounding(home / "corpus", home / "a.toml", scheduler=cluster.address, progress=progress)
    assert children
    cluster.workers[0] = cluster.add_worker()
    assert remote.rows.equals(api.run_grounding(home / "corpus", home / "a.toml", workers=4).rows)
    assert set(remote.rows["outcome"]) == {"hit", "miss"}
    wait_until(lambda: not any(map(alive, children)))


@pytest.mark.parametrize(
    ("variable", "named"), [("RUNTIME", "declared.runtime.runtime is"), ("WEIGHTS", "models.0.sha256 is")]
)
def test_unlike_workers_are_refused(cluster, home, variable, named):
    odd = cluster.add_worker(**{variable: "other"})
    try:
        with pytest.raises(WorkerError, match=f"(?s)not alike.*{named}"):
            api.run_grounding(home / "corpus", home / "a.toml", home / "run", scheduler=cluster.address)
    finally:
        cluster.remove(odd)
    assert not (home / "run" / "run.json").exists()


def test_an_agent_that_a_worker_cannot_build_names_the_worker(cluster, home):
    (home / "helper.py").write_text("import not_installed_there")
    with pytest.raises(WorkerError, match=r"on the worker tcp://127.0.0.1.*not_installed_there"):
        api.run_grounding(home / "corpus", home / "a.toml", scheduler=cluster.address)


def test_losing_the_scheduler_is_a_clear_error_and_the_run_resumes(home, tmp_path):
    command = ["run", "grounding", home / "corpus", "--agent", home / "a.toml", "--out", home / "run"]
    with ExitStack() as stack:
        (doomed := Cluster(tmp_path, stack)).add_worker()
        with subprocess.Popen(
            [COMMAND, *command, "--scheduler", doomed.address], stderr=subprocess.PIPE, text=True
        ) as client:
            wait_until(lambda: any(home.glob("run/parts/*")))
            doomed.scheduler.kill()
            said = client.communicate()[1]
    assert (client.returncode, "has gone" in said, "Traceback" in said) == (2, True, False), said
    assert screengauge(*command, "--resume", "--workers", 4).returncode == 0


def test_a_scheduler_with_no_workers_or_a_bad_address_is_a_clear_error(home, tmp_path):
    with ExitStack() as stack:
        empty = Cluster(tmp_path, stack)
        for address, cause in (
            (empty.address, "no worker for 1 s"),
            ("nonsense://", "cannot reach"),
            (" ", "found nothing"),
        ):
            done = screengauge(
                "run", "grounding", home / "corpus", "--agent", home / "a.toml", "--out", home / "run",
                "--timeout", 1, "--scheduler", address,
            )  # fmt: skip
            assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False), (
                done.stderr
            )
