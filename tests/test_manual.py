"""The manual's links lead somewhere, and the commands that it prints exist."""

import re
import shlex

import pytest
import typer
from typer.testing import CliRunner

from harness import ROOT
from screengauge.cli.command_list import HEADINGS, SUMMARIES
from screengauge.cli.main import application

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def anchors(page):
    """Give the anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in links(page):
        name, _, anchor = link.partition("#")
        file = page.parent / name if name else page
        if not file.exists() or (anchor and anchor not in anchors(file)):
            broken.append(link)
    return broken


def unknown_words(line):
    """List the commands and options in a command line that screengauge does not have."""
    words = shlex.split(line, comments=True)[1:]
    command = typer.main.get_command(application(words[:1]))
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        name = words.pop(0)
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    known = {"--help", *(name for parameter in command.params for name in parameter.opts)}
    return [word for word in words if word.startswith("--") and word.partition("=")[0] not in known]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_commands_exist(page):
    scripts = [code for language, code in CODE_BLOCK.findall(page.read_text("utf-8")) if language == "sh"]
    lines = re.findall(r"(?:^|uv run |&& )(screengauge [^&|\n]*)", "".join(scripts), re.MULTILINE)
    assert {line: unknown for line in lines if (unknown := unknown_words(line))} == {}
    assert broken_links(page) == []


def test_the_checks_find_what_is_broken(tmp_path):
    (page := tmp_path / "page.md").write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#gone) [3](gone.md)\n")
    assert broken_links(page) == ["page.md#gone", "gone.md"]
    assert unknown_words("screengauge run grounding corpus --out run --gone") == ["--gone"]
    assert unknown_words("screengauge corpus gone") == ["gone"]


def test_the_index_links_to_every_page():
    linked = {link.partition("#")[0] for link in links(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - linked == {"README.md"}


@pytest.mark.parametrize("group", HEADINGS)
def test_help_lists_every_command_under_a_job_on_one_line(group):
    words = group.split()
    text = CliRunner().invoke(application(words), [*words, "--help"], terminal_width=78).output
    assert "Other commands" not in text
    for heading, names in HEADINGS[group].items():
        assert f"\n{heading}:\n" in text
        for name in names:
            command = " ".join([*words, name])
            assert unknown_words(f"screengauge {command}") == []
            assert SUMMARIES[command] in text
