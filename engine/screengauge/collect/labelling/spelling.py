"""Keep one spelling of each scene class and kind, since a corpus may not have both "Menu" and "menu"."""

from screengauge.corpus.editing import Fields, name_key

_Owner = tuple[str | None, Fields]
"""A frame or a target, after its frame's id. The edited frame has none."""


def changes_a_name(before: Fields, after: Fields) -> bool:
    """Tell whether an edit gave the frame a scene class, or a target a kind, that it did not have."""
    kinds = {target["id"]: target.get("kind") for target in before["targets"]}
    new_kind = any(each.get("kind") not in (None, kinds.get(each["id"])) for each in after["targets"])
    return new_kind or after["scene_class"] != before["scene_class"]


def respell(before: Fields, after: Fields, others: dict[str, Fields]) -> list[str]:
    """Settle the names that an edit of one frame gave, and return the ids of the ``others`` that changed.

    Correcting only the spelling of a name corrects it everywhere. Any other name takes the spelling in use.
    """
    frames: list[_Owner] = [*others.items(), (None, after)]
    targets = [(name, target) for name, frame in frames for target in frame["targets"]]
    kinds = {target["id"]: target.get("kind") for target in before["targets"]}
    changed = _settle("scene_class", before["scene_class"], after, frames)
    for target in after["targets"]:
        changed += _settle("kind", kinds.get(target["id"]), target, targets)
    return list(dict.fromkeys(changed))


def _settle(field: str, old: str | None, edited: Fields, owners: list[_Owner]) -> list[str]:
    if (new := edited.get(field)) in (None, old):
        return []
    unlike = [
        (name, owner)
        for name, owner in owners
        if owner.get(field) not in (None, new) and name_key(owner[field]) == name_key(new)
    ]
    if name_key(old) == name_key(new):
        for _, owner in unlike:
            owner[field] = new
        return [name for name, _ in unlike if name]
    if unlike:
        edited[field] = unlike[0][1][field]
    return []
