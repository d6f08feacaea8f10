// Making, choosing and changing the labels of the current frame.

import { NOUNS, WORDS, labelsOf, named, newKey, same, suggestion } from "./labels.js";
import { ask, confirm } from "./prompt.js";
import { blackOut } from "./review.js";
import { WHOLE, between, boundsOf, fieldsWith, fieldsWithout, middleOf, moved } from "./shapes.js";
import { corpus, frame, picked, state } from "./state.js";
import { edit } from "./undo.js";
import { inFrame } from "./viewport.js";

const QUESTIONS = {
  targets: { question: "Describe the target", advice: "As you would ask an agent for it. Only one thing on the frame should fit." },
  texts: { question: "What does it say?" },
  elements: { question: "Its role, if any", advice: "Such as button, link or checkbox." },
};

const everyFrame = () => [...corpus.views.values()];

// Chooses a label, or none, and brings it into view.
export function choose(key, part) {
  [state.chosen, state.corner] = [key ? { key, part } : null, null];
  const shape = picked()?.shape;
  if (shape) state.centre = state.cursor = inFrame(middleOf(boundsOf(shape)));
}

export function chooseNextLabel(by) {
  const all = labelsOf(frame()), index = all.findIndex(({ key }) => key === state.chosen?.key);
  choose(all.at(index < 0 ? Math.min(by, 0) : (index + by) % all.length)?.key);
}

export function chooseNextShape() {
  const { key, shapes, shape } = picked();
  choose(key, shapes[(shapes.indexOf(shape) + 1) % shapes.length].part);
}

function askWords(sort, options, then) {
  const known = sort === "elements" ? everyFrame().flatMap((each) => each.elements.map((element) => element.role)) : [];
  ask({ ...QUESTIONS[sort], ...options, known }, (words) => {
    if (words || sort === "elements") then(words);
    else state.hint = "Nothing was changed: it needs words.";
  });
}

function askName(noun, options, then) {
  ask(options, (name, rushed) => {
    if (!name || options.known.some((other) => other?.toLowerCase() === name.toLowerCase())) return then(name);
    // With no pause after C or K, it may be the rest of a word such as "chest".
    if (rushed) return confirm({ question: `Is “${name}” a new ${noun}?`, action: "Yes" }, () => then(name));
    state.hint = `“${name}” is a new ${noun}. Ctrl+Z undoes it.`;
    then(name);
  });
}

// Returns the box that is being drawn, or null if it is empty.
export function draftBox() {
  const box = between(state.corner ?? state.cursor, state.cursor);
  return box[0] < box[2] && box[1] < box[3] ? box : null;
}

export function finishBox() {
  const box = draftBox(), sort = state.tool;
  if (box && sort === "black") return blackOut(box);
  if (!box || !Object.hasOwn(WORDS, sort)) {
    state.corner = null;
    return;
  }
  askWords(sort, { box }, (words) => {
    const key = newKey(), add = words ? { [WORDS[sort]]: words, box } : { box };
    edit([{ sort, key, add, what: named({ sort, label: add }) }]);
    state.chosen = { key, fresh: true };
  });
}

// Turns the chosen element into a target. Unless it must `alwaysAsk`, a sure suggestion is taken as it is.
export function promote({ alwaysAsk }) {
  const { key: elementKey, label: element } = picked(), { description, isSure } = suggestion(frame(), element);
  const make = (words) => {
    const key = newKey(), add = { description: words, box: element.box }, what = named({ sort: "targets", label: add });
    edit([{ sort: "targets", key, add, what }, { sort: "elements", key: elementKey, remove: true, what }]);
    state.chosen = { key, fresh: true };
    state.hint = `It is now ${what}. Enter changes its words.`;
  };
  if (isSure && !alwaysAsk) make(description);
  else askWords("targets", { value: description, box: element.box, action: "Make it a target" }, make);
}

export function changeWords() {
  const { sort, key, label, shape } = picked();
  askWords(sort, { value: label[WORDS[sort]], box: shape && boundsOf(shape) }, (words) => {
    const set = { [WORDS[sort]]: words || null };
    edit([{ sort, key, set, what: named({ sort, label: set }) }]);
  });
}

export function changeKind() {
  const { sort, key, label } = picked(), known = everyFrame().flatMap((each) => each.targets.map((target) => target.kind));
  const options = { question: "Kind", advice: "Results are grouped by it, as in text or icon.", value: label.kind, known };
  askName("kind", options, (kind) => edit([{ sort, key, set: { kind: kind || null }, what: `the kind “${kind}”` }]));
}

export function changeSceneClass() {
  const known = everyFrame().map((each) => each.scene_class);
  const options = { question: "Scene class", advice: "Results are grouped by it, as in menu or dialog.", value: frame().scene_class, known };
  askName("scene class", options, (name) => name && edit([{ set: { scene_class: name }, what: `the scene class “${name}”` }]));
}

export function toggleExhaustive() {
  edit([{ set: { exhaustive: !frame().exhaustive }, what: "whether it is exhaustive" }]);
}

// Tells whether one of a target's several shapes has been picked out.
export const isOneShapeChosen = () => picked()?.shapes.length > 1 && state.chosen.part !== undefined;

export function deleteLabel() {
  const { sort, key, label } = picked();
  edit([{ sort, key, remove: true, what: `deleting ${named({ sort, label })}` }]);
  state.hint = `Deleted the ${NOUNS[sort]}. Ctrl+Z brings it back.`;
}

export function deleteShape() {
  const { sort, key, label, shape } = picked();
  edit([{ sort, key, set: fieldsWithout(label, shape.part), what: `deleting a shape of ${named({ sort, label })}` }]);
  state.chosen = null;
}

export function moveShapeTo(next) {
  const { sort, key, label, shape } = picked();
  if (!same(next, shape)) edit([{ sort, key, set: fieldsWith(label, next), what: `moving ${named({ sort, label })}` }]);
}

// Moves the chosen shape, or else the cursor.
export function nudge(step) {
  const shape = picked()?.shape;
  if (shape) return moveShapeTo(moved(shape, step, WHOLE, frame().size));
  state.centre = state.cursor = inFrame(state.cursor.map((value, axis) => value + step[axis]));
  state.showsCursor = true;
}

// Moves the lower right corner of the chosen box.
export function resize(step) {
  const shape = picked()?.shape;
  if (shape?.box) moveShapeTo(moved(shape, step, { sides: [2, 3] }, frame().size));
}
