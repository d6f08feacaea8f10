"""Evidence from a mark's role, shape and place: what the things that people describe tend to be like."""

import numpy as np

from screengauge_reference.description import Form, Phrase
from screengauge_reference.scene import Evidence, Scene, Scores
from screengauge_reference.spatial_relations import series

_CENTRAL = {"middle", "centre", "center", "central"}
_LARGE = {"big", "large", "biggest", "largest", "huge", "tall", "tallest"}
_SMALL = {"small", "little", "tiny", "smallest"}
_LONG_FORMS = ("bar", "field", "dropdown", "slider")


class RolePriors:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._bare = ~scene.captioned
        self._objects = scene.has_role("object", "cell")
        self._size = np.log(scene.sides.min(axis=1).clip(0.015, 0.15) / 0.05)
        self._offsets = scene.position - 0.5
        heights = scene.boxes[:, 3] - scene.boxes[:, 1]
        usual_height = np.median(heights[scene.captioned]) if scene.captioned.any() else 1.0
        companions = np.maximum(*(np.add(*series(scene, scene.captioned, axis)) for axis in (0, 1)))
        self._always: Evidence = {
            "boxed": scene.has_role("button", "row"),
            "listed": scene.captioned * np.minimum(companions, 2) / 2,
            "heading": scene.captioned * np.clip(np.log(heights / usual_height) - 0.25, 0, 1),
            "one_letter": scene.captioned & scene.wordless,
            "doubt": 1 - np.array([mark.confidence for mark in scene.marks]),
            "speck": self._bare * np.clip(1 - scene.sides.min(axis=1) / 0.03, 0, 1),
        }

    def evidence(self, phrase: Phrase) -> Evidence:
        captioned, said = self._scene.captioned, set(phrase.words) - set(phrase.literal)
        evidence = {
            **self._always,
            "caption": captioned & bool(phrase.content or phrase.literal),
            "form": self._form(phrase.form),
            "sliver": self._bare * np.log(self._scene.aspect) * (phrase.form not in _LONG_FORMS),
            "stated_size": self._size * (bool(said & _LARGE) - bool(said & _SMALL)),
            "place": self._place(phrase, said),
        }
        if phrase.form is not None:
            evidence["object_as_control"] = self._objects
        elif phrase.names_a_thing and phrase.content and not phrase.literal:
            evidence["thing_as_caption"] = captioned
            evidence["thing_at_edge"] = np.clip((np.abs(self._offsets).max(axis=1) - 0.38) / 0.08, 0, 1)
            evidence["thing_off_centre"] = np.hypot(*self._offsets.T)
            evidence["thing_size"] = self._bare * self._size
        else:
            evidence["object_as_action"] = self._objects
        if not phrase.names_a_thing:
            evidence["action_as_caption"] = captioned
        return evidence

    def order(self, phrase: Phrase) -> Scores:
        """Score 1 for the marks that are "the third" or "the last" of a row or column."""
        found = np.zeros(len(self._bare))
        if phrase.ordinal is not None:
            members = (self._form(phrase.form) >= 0) & ~self._objects
            for axis in (0, 1):
                before, after = series(self._scene, members, axis)
                counted = (before if phrase.ordinal > 0 else after) == abs(phrase.ordinal) - 1
                found = np.maximum(found, members * counted * np.minimum((before + after) / 3, 1))
        return found

    def _place(self, phrase: Phrase, said: set[str]) -> Scores:
        x, y = self._offsets.T
        towards = {"left": -x, "right": x, "above": -y, "below": y}
        fits = [towards[place] - 0.25 for place in phrase.places]
        if said & _CENTRAL:
            fits.append(0.25 - np.hypot(x, y))
        return np.asarray(sum(fits, np.zeros(len(x))))

    def _form(self, form: Form | None) -> Scores:
        """Score each mark's fit to the sort of control named, from -1 to 1."""
        scene, bare = self._scene, self._bare
        framed, boxed = scene.has_role("box", "checkbox"), scene.has_role("button", "row")
        square = scene.aspect < 1.6
        match form:
            case "checkbox":
                small = scene.sides.max(axis=1) < 0.07
                fit = scene.wordless * square * (0.4 + 0.3 * small + 0.3 * framed) - 1.0 * ~(
                    scene.wordless | boxed
                )
            case "slider":
                fit = np.where(scene.wordless, 0.5, -1.0)
            case "field":
                fit = 1.0 * (framed & ~square) + 0.8 * boxed - 0.5 * (bare & square)
            case "dropdown":
                fit = 0.8 * boxed + 0.2 * ~bare + 0.3 * framed
            case "number":
                digits = [sum(map(str.isdigit, mark.text)) / max(len(mark.text), 1) for mark in scene.marks]
                fit = np.where(bare, -0.2, np.minimum(2.5 * np.array(digits), 1))
            case "icon":
                fit = np.where(scene.wordless, 0.5, -0.7)
            case "slot":
                fit = 0.7 * framed + 0.3 * (bare & square)
            case "bar":
                fit = (scene.sides[:, 0] > 3 * scene.sides[:, 1]) * (0.3 + 0.7 * (bare | boxed))
            case "label" | "entry":
                fit = 0.5 * ~bare
            case "button":
                fit = 0.3 * (boxed | framed)
            case None:
                fit = np.zeros(len(bare))
        return np.asarray(fit)
