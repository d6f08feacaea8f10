// What the page is showing. Handlers change it and call `redraw`. Its values are replaced, never changed in place,
// so that a part of the page can tell by identity that it has nothing to do.

import { Corpus } from "./corpus.js";
import { labelsOf } from "./labels.js";
import { shapesOf } from "./shapes.js";

export const corpus = new Corpus();

export const state = {
  at: null, // The id of the current frame.
  view: "frame", // Or "grid".
  search: "",
  filter: "all",
  selected: new Set(), // The ids that are ticked in the grid.
  cardSize: "medium",
  tool: "targets", // A sort of label to draw, or "promote", "black" or "pan".
  hiddenSorts: new Set(),
  chosen: null, // A label's `key`. It has a `part` if one shape was picked, and is `fresh` if it was just drawn.
  hovered: null, // The label that a click would choose.
  cursor: [0, 0],
  showsCursor: false, // While the mouse is on the stage, or once a key has used the cursor.
  corner: null, // Where the box that is being drawn began.
  drag: null,
  zoom: 1,
  centre: [0, 0],
  prompt: null,
  hint: "", // Lasts until the next command.
  notes: [], // Last until they are closed.
};

export const frame = () => corpus.views.get(state.at);

// Returns the chosen label with its `shapes`, and the one `shape` that an edit would move.
export function picked() {
  const found = state.chosen && frame() && labelsOf(frame()).find(({ key }) => key === state.chosen.key);
  if (!found) return null;
  const shapes = shapesOf(found.label);
  return { ...found, shapes, shape: shapes.find(({ part }) => part === state.chosen.part) ?? shapes[0] };
}

export function note(text) {
  state.notes = [text, ...state.notes.filter((other) => other !== text)];
  redraw();
}

let draw = null, isDue = false;

export function drawWith(drawPage) {
  draw = drawPage;
}

// Draws the page once the running handler has finished, however often it asks.
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}
