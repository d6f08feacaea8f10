"""The English words that give a description its structure."""


def _listed(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


def _table(**listed: str) -> dict[str, str]:
    return {word: key for key, alternatives in listed.items() for word in alternatives.split("|")}


FILLER = _listed(
    "a actually again am an and appears are area as associated at be belonging belongs but by called can "
    "captioned click clicked clicking control corner corresponding could d directly do does double "
    "element far finally for from going hand has have her here his hit hover i if immediately in inside into "
    "is it its just kindly labeled labelled let lets like ll located m marked may me must my named need "
    "needs no now of on one ones only onto or our over page part please pls plz press pressing push reading "
    "reads really s say saying says screen shall should shown side so tap tapping thank_you thanks that "
    "the their them then there these thing this those titled to try us very want wants was we what where "
    "which who whose widget will window with within would written you your"
)
WEAK_WORDS = _listed(
    "activate bar big black blue bring card cell change choose column correct current details disable "
    "empty enable enter entry fill find focus form get go go_back gray green grey group info item join "
    "large line list little locate look look_at main make mark move navigate new number off open opt_in "
    "opt_out orange out pane panel pick primary proper purple put record red relevant round row section "
    "see select set show small square switch_off switch_on table take turn turn_off turn_on type up "
    "update use value view visit white write yellow"
)
"""Words that are seldom a control's name."""
HOLDERS = _listed("bar card column dialog group line list pane panel row section sidebar table toolbar")
TYPING_VERBS = _listed("enter fill focus put type write")
DETERMINERS = _listed("a an her his its my our that the their this")
ROLE_NOUNS = _table(
    button="button|btn|icon|symbol|glyph|arrow",
    link="link|hyperlink",
    tab="tab",
    option="option|choice",
    menu="menu",
    field="field|input|textbox|text box|textarea|text area|text field|textfield|searchbox|spinner",
    box="box",
    toggle="checkbox|check box|tickbox|tick box|toggle|switch|tick|untick|check|uncheck",
    radio="radio|radio button",
    dropdown="dropdown|drop down|combo|combobox|combo box|selector|picker",
    slider="slider",
    text="heading|caption|word|text|label",
)
ICON_NOUNS = _listed("icon symbol glyph arrow")
VERBS_TOO = {"toggle", "switch", "check"}
MARKERS = _table(
    qualifier="in|on|at|of|for|from|with|within|inside|into|to|that|which|where|whose",
    aside="so that|so|in order to|because|since|until|while|when",
    denied="not|instead of|rather than|as opposed to|except|all but|other than"
    "|apart from|without|avoid|avoiding",
    beside="next to|beside|near|alongside|adjacent to|close to|closest to|nearest to|nearest|by|opposite",
    left="left of|in front of",
    right="right of",
    above="above|on top of",
    below="below|under|beneath|underneath",
    between="between",
    before="before|preceding",
    after="after",
)
DIRECTIONS = _table(
    left="left|leftmost|left of",
    right="right|rightmost|right of",
    top="top|topmost|upper|uppermost|on top of|above",
    bottom="bottom|bottommost|lower|lowermost|end|below",
    middle="middle|centre|center|central",
)
_ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth"
RANKS = {word: rank for rank, word in enumerate(_ORDINALS.split("|"), 1)}
RANKS |= {"last": -1, "final": -1, "penultimate": -2, "second to last": -2, "next to last": -2}
COUNTS = {word: count for count, word in enumerate(("one", "two", "three", "four", "five", "six"), 1)}
AXES = _table(row="row|line", column="column")
