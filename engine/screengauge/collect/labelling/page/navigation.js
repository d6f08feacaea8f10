// Moving between frames.

import { clamp } from "./dom.js";
import { listed, numberOf } from "./search.js";
import { corpus, frame, state } from "./state.js";

export function go(id = null) {
  if (id === state.at) return;
  Object.assign(state, { at: id, chosen: null, hovered: null, corner: null, drag: null, zoom: 1 });
  if (id === null) return;
  state.centre = state.cursor = frame().size.map((side) => Math.round(side / 2));
  corpus.refresh(id);
}

export function openFrame(id) {
  go(id);
  state.view = "frame";
}

// Returns the listed frame that is so many places on from the current one, or as near as the list allows.
export function neighbour(by) {
  const ahead = listed().filter(({ id }) => Math.sign(numberOf(id) - numberOf(state.at)) === Math.sign(by));
  return ahead[clamp(by > 0 ? by - 1 : ahead.length + by, 0, ahead.length - 1)];
}

export function turn(by) {
  const next = neighbour(by);
  if (next) go(next.id);
}

export function goToUnreviewed() {
  const waiting = listed().filter((each) => !each.privacy_reviewed);
  if (waiting.length) go((waiting.find(({ id }) => numberOf(id) > numberOf(state.at)) ?? waiting[0]).id);
  else state.hint = "Every frame in the list is reviewed.";
}

// Opens what a search was for: the frame with that very id, or else the first in the list.
export function openFound() {
  const wanted = corpus.views.get(state.search.trim()) ?? listed()[0];
  if (wanted) openFrame(wanted.id);
}
