"""How an agent's recorded settings relate to the model files that it declared.

A setting ``X_weights`` says where the files come from whose roles start with ``X``: a folder, or a named
source such as "auto". What a named source gives can change while the agent file stays the same.
"""

from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath

from screengauge.protocol import ModelFile

Weights = tuple[Mapping[str, object], Collection[ModelFile]]
"""An agent's settings, and its files."""

_SUFFIX = "_weights"


def without_locations(settings: Mapping[str, object], models: Collection[ModelFile]) -> dict[str, object]:
    """Leave out the settings that only say where files lie, since the files' digests stand for them."""
    located = [model.source for model in models if model.sha256]
    return {name: v for name, v in settings.items() if not name.endswith(_SUFFIX) and v not in located}


def perception_settings(settings: Mapping[str, object]) -> Mapping[str, object]:
    """Pick an agent's ``[perception]`` table, or its own settings where it has none."""
    table = settings.get("perception")
    return table if isinstance(table, dict) else settings


def unasked_weights(before: Weights, after: Weights) -> str | None:
    """Explain a change of weights that the user did not ask for, such as after a failed download, if any."""
    earlier, later = (_from_named_sources(models) for _, models in (before, after))
    for role, new in later.items():
        subject = role.partition(" ")[0]
        if _roles(before, subject) != _roles(after, subject):
            continue  # The source is asked for other models, so the agent itself has changed.
        setting = subject + _SUFFIX
        was, now = before[0].get(setting), after[0].get(setting)
        same_request = now is not None and (was == now or (was, now) == ("hub", "auto"))
        if same_request and (old := earlier.get(role)) and old.sha256 != new.sha256:
            return (
                f'{setting} = "{now}" gave other weights, as it does when a download fails or a source is '
                f"updated: the {role} was {_named(old)} and is {_named(new)}. Set {setting} to the earlier "
                "source and run again, or to the present one and record afresh"
            )
    return None


def _roles(weights: Weights, subject: str) -> set[str]:
    return {model.role for model in weights[1] if model.role.startswith(subject)}


def _from_named_sources(models: Collection[ModelFile]) -> dict[str, ModelFile]:
    """Index by role all but the user's own files, whose sources are absolute paths on either system."""
    by_role = {model.role: model for model in models}
    return {role: model for role, model in by_role.items() if not PureWindowsPath(model.source).root}


def _named(model: ModelFile) -> str:
    return f"{model.source} ({str(model.sha256)[:12]})"
