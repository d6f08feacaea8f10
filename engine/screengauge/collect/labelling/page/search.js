// Which frames the filter and the search let through.

import { memoised } from "./dom.js";
import { WORDS, labelsOf } from "./labels.js";
import { corpus, state } from "./state.js";

export const FILTERS = {
  all: () => true,
  unlabelled: (frame) => frame.targets.length === 0,
  unreviewed: (frame) => !frame.privacy_reviewed,
};

// Drops case and accents. Ids have hyphens where file names had spaces and dots, so those are alike too.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[._]/g, "-");

const searchable = new WeakMap();

function textOf(frame) {
  if (!searchable.has(frame)) {
    const labels = labelsOf(frame).flatMap(({ sort, label }) => [label[WORDS[sort]], label.kind, label.id]);
    const { id, image, game, session, scene_class, attributes } = frame;
    searchable.set(frame, folded([id, image, game, session, scene_class, ...Object.values(attributes), ...labels].join("\n")));
  }
  return searchable.get(frame);
}

const find = memoised((views, search) => {
  const frames = [...views.values()], number = /^\s*#(\d+)\s*$/.exec(search)?.[1];
  if (number) return frames.filter((_, index) => index + 1 === Number(number));
  const words = folded(search).split(/\s+/).filter(Boolean);
  return frames.filter((frame) => words.every((word) => textOf(frame).includes(word)));
});

// Returns the frames that hold every word of the search. "#12" finds the twelfth.
export const found = () => find(corpus.views, state.search);

let last = { frames: [] };

// The open frame stays in the list when an edit takes it out of the filter, so that the list does not move under its editor.
const list = memoised((frames, filter, search, open) => {
  const stays = filter === last.filter && search === last.search && last.frames.some(({ id }) => id === open);
  last = { filter, search, frames: frames.filter((frame) => FILTERS[filter](frame) || (stays && frame.id === open)) };
  return last.frames;
});

// Returns the frames that are listed, in the corpus's order.
export const listed = () => list(found(), state.filter, state.search, state.view === "frame" ? state.at : null);

const number = memoised((views) => new Map([...views.keys()].map((id, index) => [id, index + 1])));

// Returns a frame's place in the whole corpus, from 1.
export const numberOf = (id) => number(corpus.views).get(id);
