// Undo and redo, across frames. A step has the `changes` that reverse an edit, or else the `reason` why nothing can.

import { inverse } from "./changes.js";
import { counted } from "./dom.js";
import { go } from "./navigation.js";
import { corpus, state } from "./state.js";

// It is replaced, never changed in place, so that keys which turn out to be words can be taken back.
let steps = { undo: [], redo: [], forgotten: 0 };

export const canUndo = () => steps.undo.length > 0;
export const canRedo = () => steps.redo.length > 0;

// Sends changes, each of another label or frame, and returns the step that reverses them.
function send(changes) {
  const reversal = changes.map((change) => inverse(corpus.views.get(change.frame), change)).filter(Boolean);
  corpus.push(changes);
  return reversal.length ? [{ changes: reversal }] : [];
}

// Makes changes as one step. Each is of the current frame, unless it names another.
export function edit(changes) {
  const step = send(changes.map((change) => ({ frame: state.at, ...change })));
  steps = { ...steps, undo: [...steps.undo, ...step], redo: [] };
}

// Makes a change of the current frame that only the server can make, and nobody can undo.
export function editForGood(change, reason) {
  forget(state.at, reason);
  steps = { ...steps, undo: withoutRepeats([...steps.undo, { reason }]), redo: [] };
  corpus.push([{ ...change, frame: state.at }]);
}

function move(from, to, verb) {
  const step = steps[from].at(-1);
  if (!step) {
    state.hint = `There is nothing to ${from}.`;
    return;
  }
  steps = { ...steps, [from]: steps[from].slice(0, -1) };
  if (step.reason) {
    state.hint = step.reason;
    return;
  }
  const ids = new Set(step.changes.map((change) => change.frame)), [{ frame: id, what }] = step.changes;
  if (ids.size === 1) go(id);
  steps = { ...steps, [to]: [...steps[to], ...send(step.changes)] };
  state.chosen = null;
  state.hint = `${verb}, on ${ids.size === 1 ? id : counted(ids.size, "frame")}: ${what}.`;
}

export const undo = () => move("undo", "redo", "Undone");
export const redo = () => move("redo", "undo", "Redone");

const withoutRepeats = (list) => list.filter((step, index) => !step.reason || !list[index - 1]?.reason);

// Forgets the steps of a frame. Their place is kept, so that Ctrl+Z does not pass unnoticed to an older edit elsewhere.
export function forget(id, reason) {
  const without = (step) => {
    const changes = step.changes?.filter((change) => change.frame !== id);
    if (!changes) return step;
    return changes.length ? { changes } : { reason };
  };
  steps = { undo: withoutRepeats(steps.undo.map(without)), redo: withoutRepeats(steps.redo.map(without)), forgotten: steps.forgotten + 1 };
}

// Returns a function that puts the steps back as they are now. If a frame is replaced meanwhile, it clears them.
export function rememberSteps() {
  const before = steps;
  return () => {
    steps = steps.forgotten === before.forgotten ? before : { ...steps, undo: [], redo: [] };
  };
}
