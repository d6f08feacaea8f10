"""Judge whether an action landed on what the agent's words describe."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from screengauge.matching.description import Description, parse
from screengauge.matching.fit import Fit, fits, strange_terms
from screengauge.matching.positions import by_position, may_be_counted
from screengauge.matching.screen import TEXT, TOGGLES, Screen, Thing
from screengauge.matching.words import SYNONYM, Similarity, is_action

_TIE = 0.15
"""Scores that are closer than this do not tell two things apart."""
_LEAD_BY_GUESS = 0.6
"""The lead that is needed where only embeddings give it, since they find opposites alike."""


class Aim(NamedTuple):
    """What an action's words describe, beside what it hit.

    Attributes:
        verdict: ``hit`` and ``missed`` are sure. ``absent`` is a control of a row or a card that is not on
            the screen, ``ambiguous`` is words that fit what was hit and other things too, and ``unclear`` is
            words that fit nothing well.
        meant: What the words may describe, best first.
    """

    verdict: Literal["hit", "missed", "absent", "ambiguous", "unclear"]
    meant: tuple[Thing, ...] = ()


def judge_aim(target: str, screen: Screen, hit: Thing | None, similarity: Similarity, role: str = "") -> Aim:
    """Compare ``target`` with the thing that was ``hit``. ``role`` stands in for a role noun."""
    description = parse(target, screen.names)
    description.role = description.role or role
    ranked = fits(description, screen, similarity)
    if not ranked or (ranked[0].score < 0.3 and not (description.ranks or description.directions)):
        return Aim("unclear")
    tied = _tied(description, ranked)
    chosen = by_position(description, tied, screen)
    best, meant = chosen[0], tuple(fit.thing for fit in chosen)
    own = next((fit for fit in ranked if fit.thing is hit), None)
    if _names_a_missing_twin(description, chosen, screen):
        return Aim("absent", meant)
    if own in chosen:
        link = own.thing.control.link
        if all(thing is hit or (link and thing.control.link == link) for thing in meant):
            return Aim("hit", (own.thing,)) if _is_supported(description, own) else Aim("ambiguous", meant)
        return Aim("ambiguous", meant) if own.score else Aim("unclear")
    if own in tied and may_be_counted(description, own, tied, screen):
        return Aim("ambiguous", (*meant, own.thing))
    is_certain = _is_certain(description, best)
    if own and own not in tied:
        if twins := _better_twins(description, own, best, ranked, screen):
            is_plain = is_certain and not strange_terms(description, screen)
            return Aim("missed", meant if is_plain else _distinct(*twins, *meant))
        if _has_its_own_claim(description, own, best):
            return Aim("hit", (own.thing,))
        if _is_as_good(description, own, best, screen):
            return Aim("ambiguous", _distinct(*meant, own.thing, *_icons_as_good(best, ranked)))
    meant = _distinct(*meant, *_runners_up(description, best, ranked, screen))
    return Aim("missed" if is_certain else "unclear", meant)


def names_nothing_here(target: str, screen: Screen) -> bool:
    """Tell whether a target gives a name, in quotes or capitals, that is nowhere on the screen."""
    return any(term.proper for term in strange_terms(parse(target, screen.names), screen))


def named_by_goal(goal: str, screen: Screen, similarity: Similarity) -> list[Thing]:
    """List the controls that a goal names, itself or by their row."""
    described = parse(goal, screen.names)
    # "The row below Ann's" is not hers, though "the box next to Ann" is.
    is_landmark = described.relation != "beside"
    kept = (term for term in described.terms if not (term.part == "anchor" and term.proper and is_landmark))
    terms = [term._replace(part="subject") for term in kept]
    ranked = {fit.thing: fit for fit in fits(Description(terms), screen, similarity)}
    # Of controls that are called the same, the goal must single one out.
    singled = [
        each
        for each in screen.controls
        if all(ranked[each].score - ranked[twin].score >= 0.5 for twin in each.twins)
    ]
    by_name = [thing for thing in singled if ranked[thing].named >= 0.7]
    covered = {_holder(thing) for thing in by_name if thing.twins}
    by_name = [thing for thing in by_name if thing.twins or not thing.row or _holder(thing) not in covered]
    return by_name + [thing for thing in singled if thing.twins and _holder(thing) not in covered]


def _holder(thing: Thing) -> object:
    """Give what tells a control's row or section from the others."""
    return thing.row or next(iter(thing.control.containers), None) or round(thing.box.centre.y)


def _tied(description: Description, ranked: list[Fit]) -> list[Fit]:
    """List the things that fit the words best. A control comes before a line of text."""
    best = ranked[0]
    tied = [fit for fit in ranked if fit.score > best.score - _TIE]
    if len(tied) == 1 and any(rank.number != 1 and not rank.axis for rank in description.ranks):
        # "The last Save button" counts "Save and close" too.
        tied = [
            fit
            for fit in ranked
            if fit.own == best.own and fit.coverage > best.coverage - _TIE and fit.role == best.role
        ]
    return [fit for fit in tied if fit.thing.role != TEXT] or tied


def _distinct(*things: Thing) -> tuple[Thing, ...]:
    return tuple(dict.fromkeys(things))


def _better_twins(
    description: Description, fit: Fit, best: Fit, ranked: list[Fit], screen: Screen
) -> list[Thing]:
    """List a thing's twins that rule it out. Whatever "zap" means, "zap 1042" is not the Delete of 1047."""
    twins = [each for each in ranked if each is fit or each.thing in fit.thing.twins]
    closest = by_position(description, [each for each in twins if each.score > twins[0].score - _TIE], screen)
    is_ruled_out = fit not in closest and closest[0].coverage >= max(best.coverage - _TIE, 0.7)
    return [each.thing for each in closest] if is_ruled_out else []


def _icons_as_good(best: Fit, ranked: list[Fit]) -> list[Thing]:
    """List the icons with no name that lie where the words say. Each may be anything that its row has."""
    return [fit.thing for fit in ranked if _is_possible_icon(fit, best)]


def _is_possible_icon(fit: Fit, best: Fit) -> bool:
    return not fit.thing.names and fit.role >= 0 and fit.coverage > max(best.coverage - 0.3, 0.5)


def _runners_up(description: Description, best: Fit, ranked: list[Fit], screen: Screen) -> Iterator[Thing]:
    """Give what else the words may mean, so that the best thing is not taken for the only one."""
    is_row_name = best.thing.row and not best.thing.twins and strange_terms(description, screen)
    for fit in ranked:
        has_claim = fit.role >= 0 and fit.coverage < best.coverage and _claims(description, fit, best)
        if has_claim or (is_row_name and fit.thing.twins and fit.thing.row == best.thing.row):
            yield fit.thing
    if best.thing.names:
        yield from _icons_as_good(best, ranked)


def _share(description: Description, fit: Fit, parts: tuple[str, ...]) -> float | None:
    """Give the share of some parts' telling words that a thing accounts for, if they have any."""
    pairs = zip(description.terms, fit.explained, strict=True)
    scores = [min(score / 0.7, 1) for term, score in pairs if term.weight == 1 and term.part in parts]
    return sum(scores) / len(scores) if scores else None


def _is_supported(description: Description, fit: Fit) -> bool:
    """Tell whether more than its role speaks for the best thing."""
    share = _share(description, fit, ("subject",))
    return share is None or share >= 0.5 or max(fit.named, fit.guessed) >= 0.2


def _is_certain(description: Description, fit: Fit) -> bool:
    """Tell whether the words describe a thing so well that nothing else can be meant."""
    if (fit.thing.role == TEXT and description.role != "text") or fit.role < 0:
        return False
    if fit.guessed >= 0.55:
        return True
    share = _share(description, fit, ("subject",))
    if share is None:
        rest = _share(description, fit, ("qualifier", "holder", "anchor"))
        return rest is None or rest >= 0.5
    if fit.thing.role in TOGGLES and fit.named >= 0.5:  # Many a verb means to tick it.
        return True
    return share > 0.6 or (share >= 0.3 and fit.named >= 0.7)


def _has_its_own_claim(description: Description, fit: Fit, best: Fit) -> bool:
    """Tell whether a thing has as good a claim as the best one, by other words."""
    is_close = fit.coverage > best.coverage - 0.5 and fit.role >= max(best.role - 0.25, 0)
    return is_close and _claims(description, fit, best)


def _claims(description: Description, fit: Fit, best: Fit) -> bool:
    """Tell whether the subject names this thing by a word that the best one leaves unexplained."""
    return any(
        term.part == "subject" and (term.weight == 1 or is_action(term.word)) and own > max(theirs + 0.3, 0.7)
        for term, own, theirs in zip(description.terms, fit.own, best.explained, strict=True)
    )


def _is_as_good(description: Description, fit: Fit, best: Fit, screen: Screen) -> bool:
    """Tell whether the best thing's lead is too slight to rule this one out."""
    if fit.thing.role == TEXT:
        return False
    if _is_possible_icon(fit, best):
        return True
    pairs = list(zip(fit.own, best.own, strict=True))
    has_more_words = fit.own != best.own and all(ours >= theirs for ours, theirs in pairs) and best.named > 0
    is_more_literal = (
        0 < max(best.own, default=0) <= SYNONYM < max(fit.own, default=0) and fit.score > best.score - 0.3
    )
    is_rival = (has_more_words and fit.coverage > best.coverage - 0.3) or is_more_literal
    if fit.role >= 0 and (is_rival or _claims(description, fit, best)):
        return True
    if best.guessed > best.named:
        return best.score - fit.score < _LEAD_BY_GUESS
    has_strange_subject = any(term.part == "subject" for term in strange_terms(description, screen))
    if has_strange_subject and fit.guessed > best.guessed + 0.2 and fit.role >= best.role:
        return True
    # "The button of order 1042" fits the link "1042" best, and every button in its row too.
    only_locates = (bool(strange_terms(description, screen)) and not best.thing.twins) or fit.role > best.role
    return fit.coverage > max(best.coverage - 0.3, 0.5) and only_locates


def _names_a_missing_twin(description: Description, chosen: list[Fit], screen: Screen) -> bool:
    first, *others = (fit.thing for fit in chosen)
    is_series_of_twins = bool(others) and all(each in first.twins for each in others)
    return is_series_of_twins and any(term.proper for term in strange_terms(description, screen))
