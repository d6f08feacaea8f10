"""Free wordings, against the trees of a page in a real browser."""

import shutil
from contextlib import closing

import pytest

from harness import missing
from planted_episodes import SHOP
from screengauge import Action, FrameBox
from screengauge.agents.embeddings import TextSimilarity
from screengauge.apps.app_file import read_app
from screengauge.apps.views import View
from screengauge.episodes import Tree
from screengauge.errors import AgentError
from screengauge.matching.aim import judge_aim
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
        "zip code of the delivery address",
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
        assert (aim.verdict != "hit", aim.meant[0]) == (True, right), str(other)
    for twin in right.twins:
        assert twin not in judge_aim(words, screen, twin, no_similarity).meant, str(twin)


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("the Delete button", "ambiguous"),
        ("zap Zoë", "unclear"),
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


def test_embeddings_find_what_no_synonym_does(screens, spec):
    screen, words = screens["settings"], "cellphone pings"
    right = thing(screen, "the checkbox 'SMS alerts'")
    assert judge_aim(words, screen, right, no_similarity).verdict == "unclear"
    by_meaning = judge_aim(words, screen, right, TextSimilarity(print)).chances
    assert max(screen.controls, key=by_meaning.get) is right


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
