"""Choose the mark that a description means, by adding up weighted evidence as log-odds."""

from itertools import product

import numpy as np

from screengauge.protocol import Mark
from screengauge_reference.caption_similarity import Captions
from screengauge_reference.colours import Colours
from screengauge_reference.description import Phrase, Related, parse_label, parse_relation
from screengauge_reference.embeddings import Encoder
from screengauge_reference.role_priors import RolePriors
from screengauge_reference.scene import Scene, Scores
from screengauge_reference.spatial_relations import relation_scores
from screengauge_reference.symbols import Symbols, SymbolShapes

# Set by judgement, then moved part of the way to a likelihood fit on the corpus's tuning games.
_MEANING_WEIGHTS = {"meaning": 11, "purpose": 13, "akin": 2.5, "caption": -2.5}
_WEIGHTS = {
    # Letters.
    "literal": 5.5,
    "whole": 1.5,
    "wordy": -1.8,
    # Looks.
    "named_colour": 10,
    "typical_colour": 4.5,
    "symbol": 20,
    # What the description says of form and place.
    "form": 3,
    "place": 4.5,
    "stated_size": 0.4,
    # Marks that are seldom, or often, what anyone wants.
    "boxed": 1.2,
    "listed": 0.5,
    "heading": -1.8,
    "one_letter": -0.8,
    "doubt": -3.5,
    "speck": -1.5,
    "sliver": -1.5,
    # Whether an action, a control or a thing in the world is asked for.
    "action_as_caption": 1,
    "object_as_action": -1,
    "object_as_control": -1.5,
    "thing_as_caption": -1.8,
    "thing_at_edge": -1.6,
    "thing_off_centre": -1.5,
    "thing_size": 1.6,
}
_IN_ORDER, _TWIN, _NAMED_AS_ANCHOR = 2.0, 0.8, -3.0
_STATED_RELATION, _IMPLIED_RELATION = 5.5, 1.5
_ANCHORS_TRIED = 6


class Chooser:
    """A scorer of one scene's marks, which keeps what it learns from one description to the next."""

    def __init__(self, scene: Scene, encoder: Encoder, shapes: SymbolShapes) -> None:
        self._scene = scene
        self._priors = RolePriors(scene)
        self._sources = (self._priors, Captions(scene, encoder), Colours(scene), Symbols(scene, shapes))

    def choose(self, description: str) -> Mark | None:
        return self._scene.marks[int(self.scores(description).argmax())] if self._scene.marks else None

    def scores(self, description: str) -> Scores:
        scores = self._named(Phrase(description))
        # "Start over again" is no relation, so a relation only competes with the plain reading.
        if parts := parse_relation(description):
            return np.maximum(scores, self._related(parts) + _STATED_RELATION)
        if parts := parse_label(description):
            return np.maximum(scores, self._related(parts) + _IMPLIED_RELATION)
        return scores

    def _named(self, phrase: Phrase) -> Scores:
        return self._fit(phrase) + _IN_ORDER * self._priors.order(phrase)

    def _fit(self, phrase: Phrase, meaning_share: float = 1.0) -> Scores:
        weights = _WEIGHTS | {name: weight * meaning_share for name, weight in _MEANING_WEIGHTS.items()}
        evidence = (item for source in self._sources for item in source.evidence(phrase).items())
        return np.asarray(sum(weights[name] * values for name, values in evidence))

    def _related(self, parts: Related) -> Scores:
        # In "the level below Forest", "level" says what sort of thing it is, and seldom what it reads.
        head = self._fit(parts.head, meaning_share=0.5)
        fits = [self._named(anchor) for anchor in parts.anchors]
        candidates = [np.argsort(-fit, kind="stable")[:_ANCHORS_TRIED].tolist() for fit in fits]
        scores = np.full(len(head), -np.inf)
        for anchors in product(*candidates):
            if len(set(anchors)) == len(anchors):
                option = head + self._neighbours(parts, anchors)
                for _ in range(parts.steps - 1 if len(anchors) == 1 and len(head) > 1 else 0):
                    onward = head + self._neighbours(parts, (int(option.argmax()),))
                    option = onward - max(onward.max() - option.max(), 0)
                likelihood = np.mean([fit[anchor] for fit, anchor in zip(fits, anchors, strict=True)])
                scores = np.maximum(scores, option + 1.1 * likelihood)
        scores[[best for best, *_ in candidates]] += _NAMED_AS_ANCHOR
        # Two phrases gather more evidence than the plain reading's one.
        return np.asarray(scores - 0.3 * head.max())

    def _neighbours(self, parts: Related, anchors: tuple[int, ...]) -> Scores:
        scene = self._scene
        # The button below a button is likely its twin.
        twins = np.abs(np.log(scene.sides[:, 1] / scene.sides[anchors[0], 1])) < 0.4
        twins &= scene.captioned == scene.captioned[anchors[0]]
        plain = parts.head.form in (None, "button", "entry")
        return np.asarray(relation_scores(scene, parts.relation, anchors) + _TWIN * twins * plain)
