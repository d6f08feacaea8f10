"""Free wordings, against the trees of a page in a real browser."""

import shutil
from contextlib import closing

import pytest

from harness import missing
from planted_episodes import SHOP
from screengauge import Action, FrameBox
from screengauge.agents.embeddings import TextSimilarity
from screengauge.apps.app_file import read_app
from screengauge.apps.snapshot import Container, Control
from screengauge.apps.views import View
from screengauge.corpus.schema import TextLabel
from screengauge.episodes import Tree
from screengauge.errors import AgentError
from screengauge.matching.aim import judge_aim, named_by_goal
from screengauge.matching.phrases import Phrases
from screengauge.matching.screen import Screen
from screengauge.matching.words import no_similarity

WORDINGS = {
    ("customers", "the button 'Delete' in the row 'Zoë Müller'"): [
        "Could you remove ZOE MULLER please?",
        "get rid of the client from Graz",
        "the trash button beside Zoë",
        "second delete button",
        "row 2 delete",
        "Delete, not Edit, for Zoë",
        "the last button on Zoë's line",
        "the button to the right of Edit in Zoë's row",
        "the Delete button under Ann Lee's",
    ],
    ("customers", "the button 'Delete' in the row 'Bob Stone'"): [
        "second to last Delete",
        "delete Bob Stone",
        "Delete for Bob Stone",
    ],
    ("customers", "the link 'Zoë Müller'"): ["click on Zoë"],
    ("customers", "the button 'Settings'"): [
        "the cog",
        "open my preferences",
        "the icon between Orders and Help",
    ],
    ("orders", "the button 'Ship' in the row 'order 1042'"): ["dispatch #1042", "the middle Ship button"],
    ("orders", "the button 'Delete order 1042' in the row 'order 1042'"): ["the bin icon for the kettle"],
    ("settings", "the textbox 'Postcode' in the region 'Shipping'"): [
        "zip code for the delivery",
        "Postcode under Shipping",
        "the right-hand postcode box",
    ],
    ("settings", "the textbox 'Last name' in the region 'Billing'"): ["billing surname"],
    ("settings", "the checkbox 'Newsletter'"): ["join the mailing list", "the checkbox above SMS alerts"],
    ("settings", "the button 'Save'"): ["save the postcode", "the button left of Reset", "store my changes"],
}


@pytest.fixture(scope="module")
def screens():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with closing(read_app(SHOP.with_name("index.html")).make_app()) as app:
        app.start(View(720, 400))
        found, tabs = {}, app.snapshot().controls
        for name, tab in zip(("customers", "orders", "settings"), tabs, strict=False):
            app.act(Action("click", FrameBox(*tab.box).centre))
            found[name] = Screen(Tree.of(0, app.snapshot()))
    return found


def thing(screen, name):
    return next(each for each in screen.controls if str(each) == name)


@pytest.mark.parametrize(
    ("place", "words"), [(key, words) for key, each in WORDINGS.items() for words in each]
)
def test_words_fit_their_control_and_no_other(screens, place, words):
    screen = screens[place[0]]
    right = thing(screen, place[1])
    assert judge_aim(words, screen, right, no_similarity).verdict == "hit"
    for other in {*screen.controls, None} - {right}:
        aim = judge_aim(words, screen, other, no_similarity)
        assert (aim.verdict, aim.meant) == ("missed", (right,)), str(other)


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("the Delete button", "ambiguous"),
        ("zap Zoë", "ambiguous"),
        ("the wibble", "unclear"),
        ("\x00 ((( '\" " * 2000, "unclear"),
        ("delete Kim Park", "absent"),
        ("zap Bob", "missed"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_doubtful_words_are_not_taken_for_a_hit(screens, words, verdict):
    hit = thing(screens["customers"], "the button 'Delete' in the row 'Zoë Müller'")
    assert judge_aim(words, screens["customers"], hit, no_similarity).verdict == verdict


def test_a_word_that_is_not_on_the_screen_leaves_a_near_miss_in_doubt(screens):
    screen, words = screens["settings"], "zip code of the delivery address"
    right = thing(screen, "the textbox 'Postcode' in the region 'Shipping'")
    verdicts = [judge_aim(words, screen, hit, no_similarity)[:2] for hit in (right, *right.twins, None)]
    assert verdicts == [("hit", (right,)), ("unclear", (right,)), ("missed", (right,))]


@pytest.mark.parametrize(
    ("goal", "rows"),
    [
        ("Delete Bob Stone", {"Bob Stone"}),
        ("Delete Zoë, and then delete Bob Stone", {"Zoë Müller", "Bob Stone"}),
        ("Delete Ann, Zoë and Bob", {"Ann Lee", "Zoë Müller", "Bob Stone"}),
        ("Delete Bob Stone, and leave Ann", {"Bob Stone"}),
    ],
)
def test_each_part_of_a_goal_may_name_a_row(screens, goal, rows):
    named = [each for each in named_by_goal(goal, screens["customers"]) if each.control.text == "Delete"]
    assert {each.control.containers[0].name for each in named} == rows


@pytest.mark.parametrize("link_has_its_row", [True, False])
def test_any_line_of_a_rows_link_names_the_link(link_has_its_row):
    controls, lines = [], []
    for y, sender, subject in (0, "Ann Lee", "Minutes"), (50, "Bob Stone", "Kettle repairs"):
        row = (Container("row", sender, (0, y, 400, y + 50)),)
        held = row if link_has_its_row else ()
        controls += [Control(f"flag {y}", "button", (5, y + 10, 35, y + 40), name="Flag", containers=row)]
        controls += [Control(sender, "link", (50, y + 5, 300, y + 45), sender, containers=held)]
        lines += [TextLabel(sender, (50, y + 5, 150, y + 25)), TextLabel(subject, (50, y + 25, 150, y + 45))]
    screen = Screen(Tree(0, "", tuple(controls), tuple(lines), exhaustive=True))
    flag, link = screen.controls[2:]
    for words, right in {"'Kettle repairs'": link, "flag 'Kettle repairs'": flag}.items():
        assert judge_aim(words, screen, right, no_similarity).verdict == "hit"


def test_embeddings_find_what_no_synonym_does(screens, spec):
    screen, words = screens["settings"], "mobile phone warnings"
    right = thing(screen, "the checkbox 'SMS alerts'")
    assert judge_aim(words, screen, right, no_similarity).verdict == "unclear"
    assert judge_aim(words, screen, right, TextSimilarity(print)).verdict == "hit"


def test_with_no_model_it_says_so_once_and_goes_on(monkeypatch):
    def refuse(*arguments):
        raise AgentError("no network")

    monkeypatch.setattr("screengauge.agents.embeddings.hub_file", refuse)
    similarity = TextSimilarity((said := []).append)
    assert (similarity("a", "a"), similarity("a", "b"), said) == (0, 0, ["no network"])


@pytest.mark.parametrize(
    ("said", "label", "same"),
    [
        ("Please press BUY", "the Buy button", True),
        ("purchase", "the Buy button", True),
        ("the checkbox beside Music", "the box next to Music", True),
        ("the box next to Sound", "the box next to Music", False),
        ("zoom out", "zoom in", False),
        ("the arrow left of the portrait", "the arrow right of the portrait", False),
        ("slot B", "slot A", False),
        ("Game", "New Game", None),
    ],
)
def test_a_label_is_matched_by_meaning(said, label, same):
    assert Phrases([label], no_similarity).among(said, [label]) is same
