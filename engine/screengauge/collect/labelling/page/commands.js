// Everything that a button or a key can do. A button names its command in `data-do`.
// A command has `run`, which is told whether a key asked for it. It may say `when` it can run, whether it `isOn`, and its `text`.
// One that `keepsPrompt` may run while a prompt is open.

import { $, counted, write } from "./dom.js";
import * as editing from "./editing.js";
import { toggleSelected } from "./frame_list.js";
import { goToUnreviewed, neighbour, turn } from "./navigation.js";
import { focusWork, leavePrompt } from "./prompt.js";
import * as review from "./review.js";
import { FILTERS, found, listed } from "./search.js";
import { corpus, frame, picked, redraw, state } from "./state.js";
import { canRedo, canUndo, redo, undo } from "./undo.js";
import { zoomBy } from "./viewport.js";

const setting = (field, value, more = {}) => ({ run: () => Object.assign(state, { [field]: value, ...more }), isOn: () => state[field] === value });

const view = (name) => setting("view", name, { chosen: null, corner: null });

const tool = (name) => ({
  ...setting("tool", name),
  run() {
    const needed = name === "promote" ? "elements" : name, hiddenSorts = new Set([...state.hiddenSorts].filter((sort) => sort !== needed));
    Object.assign(state, { tool: name, hiddenSorts, chosen: null, corner: null, hovered: null });
  },
});

const filter = (name, title) => ({ ...setting("filter", name), text: () => `${title} ${found().filter(FILTERS[name]).length}` });

const zoom = (factor) => ({ run: ({ byKey }) => zoomBy(factor, byKey ? state.cursor : undefined), keepsPrompt: true });

const isChosen = (sort) => () => picked() !== null && (!sort || picked().sort === sort);

function closeNotes() {
  state.notes = [];
  if (corpus.outcome?.refusal) corpus.outcome = null;
}

const COMMANDS = {
  "frame-view": view("frame"),
  "grid-view": view("grid"),
  "other-view": { run: () => COMMANDS[state.view === "grid" ? "frame-view" : "grid-view"].run() },
  "filter-all": filter("all", "All"),
  "filter-unlabelled": filter("unlabelled", "Unlabelled"),
  "filter-unreviewed": filter("unreviewed", "Unreviewed"),
  "list-everything": { run: () => Object.assign(state, { filter: "all", search: "" }) },
  search: { run: () => ($("search").focus(), $("search").select()) },
  help: { run: () => $("help").showModal() },
  "close-notes": { run: closeNotes, keepsPrompt: true },
  undo: { run: undo, when: canUndo },
  redo: { run: redo, when: canRedo },

  previous: { run: () => turn(-1), when: () => neighbour(-1) },
  next: { run: () => turn(1), when: () => neighbour(1) },
  "next-unreviewed": { run: goToUnreviewed },

  "tool-targets": tool("targets"),
  "tool-texts": tool("texts"),
  "tool-elements": tool("elements"),
  "tool-promote": tool("promote"),
  "tool-black": tool("black"),
  "tool-pan": tool("pan"),
  "zoom-in": zoom(2),
  "zoom-out": zoom(1 / 2),
  "zoom-fit": zoom(0),

  "previous-label": { run: () => editing.chooseNextLabel(-1) },
  "next-label": { run: () => editing.chooseNextLabel(1) },
  "next-shape": { run: editing.chooseNextShape, when: () => picked()?.shapes.length > 1 },
  words: { run: editing.changeWords, when: isChosen() },
  kind: { run: editing.changeKind, when: isChosen("targets") },
  promote: { run: () => editing.promote({ alwaysAsk: true }), when: isChosen("elements") },
  "delete-label": { run: editing.deleteLabel, when: isChosen() },
  "delete-shape": { run: editing.deleteShape, when: editing.isOneShapeChosen },

  "scene-class": { run: editing.changeSceneClass },
  exhaustive: { run: editing.toggleExhaustive, isOn: () => frame().exhaustive },
  discard: { run: review.discard },
  approve: {
    run: ({ byKey }) => review.toggleApproval({ asks: byKey }),
    when: () => frame().privacy_reviewed || !review.obstacleToApproval(),
    whyNot: review.obstacleToApproval,
    text: () => (frame().privacy_reviewed ? "Withdraw approval" : "Approve: nothing private"),
  },

  select: { run: () => toggleSelected(state.at), when: () => listed().includes(frame()) },
  "select-all": { run: () => (state.selected = new Set(listed().map(({ id }) => id))), when: () => listed().length },
  "select-none": { run: () => (state.selected = new Set()), when: () => review.selectedFrames().length },
  "approve-many": {
    run: review.approveInBulk,
    when: () => review.framesToApprove().length,
    text: () => `Approve ${counted(review.framesToApprove().length, review.selectedFrames().length ? "selected frame" : "listed frame")}…`,
  },
  "withdraw-many": { run: review.withdrawInBulk, when: () => review.selectedFrames().some((each) => each.privacy_reviewed) },
  "size-small": setting("cardSize", "small"),
  "size-medium": setting("cardSize", "medium"),
  "size-large": setting("cardSize", "large"),
};

const canRun = ({ when }) => !when || Boolean(when());

// Runs a command if it can run, and says whether it did.
export function run(name, { byKey = false } = {}) {
  const command = COMMANDS[name];
  if (!command.keepsPrompt && !leavePrompt()) return false;
  state.hint = canRun(command) ? "" : command.whyNot?.() ?? "";
  if (!canRun(command)) return false;
  command.run({ byKey });
  return true;
}

export function drawButtons() {
  for (const button of document.querySelectorAll("[data-do]")) {
    const command = COMMANDS[button.dataset.do];
    button.disabled = !canRun(command);
    if (command.isOn) button.ariaPressed = String(command.isOn());
    if (command.text) write(button, command.text());
  }
  $("approve").classList.toggle("primary", !frame().privacy_reviewed);
}

export function listenToButtons() {
  document.addEventListener("click", (event) => {
    const name = event.target.closest("[data-do]")?.dataset.do;
    if (!name || !frame()) return;
    const isByMouse = event.detail > 0;
    if (isByMouse && !state.prompt) focusWork();
    run(name);
    redraw();
  });
}
