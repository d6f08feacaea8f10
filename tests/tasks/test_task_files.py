"""Task files, and what is wrong with them."""

import pytest

from harness import ROOT
from screengauge.episodes import episode_name
from screengauge.errors import InputError
from screengauge.tasks.task_file import label_of, read_tasks

APP = '[app]\nurl = "http://127.0.0.1:3000/"\n'
TASK = '[[task]]\nid = "delete-order"\ngoal = "Delete order 1042"\nsteps = 10\nsuccess = { js = "gone" }\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (APP, r"expected one or more tables \[\[task\]\]"),
        (APP + TASK + TASK, "'delete-order' is there twice"),
        (
            APP + TASK.replace("steps", "step"),
            "task 'delete-order'.*unknown field `step`.*it takes: id, goal",
        ),
        (APP + TASK.replace("10\n", "0\n"), "steps: expected a whole number from 1.*found 0"),
        (APP + TASK.replace('{ js = "gone" }', '"gone"'), "success: expected one of { js"),
        (APP + TASK + "[episodes]\nwindow = [640, 480]", "window must be at least as large as the view"),
        (APP + TASK.replace("success", "over"), "it needs a check"),
        (APP + TASK.replace('"gone"', '"gone", python = "a:b"'), "success: expected one of"),
        (APP + TASK.replace('js = "gone"', 'command = "grep -q a f && grep -q b f"'), "no shell reads"),
        (APP + TASK + 'solution = ["tap Save"]', "'tap Save' is not a step"),
        ('[app]\ncommand = ["xterm"]\n' + TASK, "js is only for a web app"),
        (APP.replace("127.0.0.1", "shop.example") + TASK, "write network = true"),
    ],
)
def test_a_fault_is_named_with_its_file_and_task(tmp_path, text, words):
    (file := tmp_path / "shop.toml").write_text(text)
    with pytest.raises(InputError, match=f"shop.toml.*{words}"):
        read_tasks(file)


def test_a_folder_has_files_as_people_save_them_among_others(tmp_path):
    (tmp_path / "agent.toml").write_text('kind = "reference"')
    (tmp_path / "shop.toml").write_text(APP + TASK)
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "Till.TOML").write_bytes((TASK + APP).replace("\n", "\r\n").encode("utf-8-sig"))
    tasks = read_tasks(tmp_path)
    assert [task.name for task in tasks] == ["Till/delete-order", "shop/delete-order"]
    assert label_of(tasks[0]) == label_of(tasks[1])
    assert len({episode_name(name, 0).lower() for name in ("a/b", "a_b", "A_b", "../a_b")}) == 4
    assert "/" not in episode_name("../a", 0)


def test_a_change_to_a_checks_code_makes_it_another_task(tmp_path):
    (file := tmp_path / "shop.toml").write_text(APP + TASK.replace('js = "gone"', 'python = "checks:gone"'))
    labels = set()
    for code in ("gone = bool", "gone = int"):
        (tmp_path / "checks.py").write_text(code)
        labels.add(label_of(read_tasks(file)[0]))
    assert len(labels) == 2


def test_the_shipped_tasks_have_solutions_of_several_steps():
    tasks = read_tasks(ROOT / "corpus" / "tasks")
    assert len([task for task in tasks if len(task.settings.solution) > 1]) == len(tasks) >= 20
    assert {task.app.name for task in tasks} == {"datasette", "django-admin", "featherpad", "market"}
