import json
import os

from harness import screengauge


def findings(*arguments, **environment):
    done = screengauge("doctor", "--json", *arguments, **environment)
    assert "Traceback" not in done.stderr
    return done.returncode, {each["name"]: each for each in json.loads(done.stdout)["findings"]}


def test_a_sound_install_and_agent_are_ok(agent_file):
    status, found = findings("--agent", agent_file)
    assert status == 0
    assert {found[name]["state"] for name in ("libraries", "OpenCV", "onnxruntime", "weights", "agent")} == {
        "ok"
    }


def test_what_is_missing_has_a_remedy_and_is_no_failure(tmp_path):
    (tmp_path / "file").touch()
    bare = {
        "PATH": str(tmp_path),
        "GODOT": "",
        "HF_HUB_CACHE": str(tmp_path),
        "SCREENGAUGE_CACHE": str(tmp_path / "file" / "c"),
    }
    status, found = findings(**bare)
    assert status == 0
    for name in ("git", "Xvfb", "Qt", "Godot", "weights", "cache"):
        assert (found[name]["state"], bool(found[name]["remedy"])) == ("missing", True)
    assert "apt-get install git" in screengauge("doctor", **bare).stdout


def test_a_library_that_does_not_load_is_named_and_fails(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    status, found = findings(PYTHONPATH=os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]))
    assert (status, found["OpenCV"]["state"]) == (1, "broken")
    assert "libGL" in found["OpenCV"]["detail"]
    assert "opencv-python-headless" in found["OpenCV"]["remedy"]


def test_two_builds_of_onnxruntime_are_named(tmp_path):
    (tmp_path / "onnxruntime_gpu-1.dist-info").mkdir()
    (tmp_path / "onnxruntime_gpu-1.dist-info" / "METADATA").write_text("Name: onnxruntime-gpu\nVersion: 1\n")
    status, found = findings(PYTHONPATH=str(tmp_path))
    assert (status, "uninstall -y onnxruntime onnxruntime-gpu" in found["onnxruntime"]["remedy"]) == (1, True)


def test_an_agent_that_cannot_start_fails(tmp_path, spec):
    (tmp_path / "a.toml").write_text('text_weights = "rapidocr"\nprovider = "tpu"')
    status, found = findings("--agent", tmp_path / "a.toml")
    assert (status, found["agent"]["state"]) == (1, "broken")
    assert "install a build" in found["agent"]["remedy"]
