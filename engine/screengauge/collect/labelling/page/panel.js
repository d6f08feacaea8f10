// The panel beside the stage: the frame's facts, and the list of its labels.

import { $, html, memoised, write } from "./dom.js";
import { choose } from "./editing.js";
import { NOUNS, SORTS, WORDS, labelsOf } from "./labels.js";
import { leavePrompt } from "./prompt.js";
import { numberOf } from "./search.js";
import { corpus, frame, picked, redraw, state } from "./state.js";

const switchFor = (sort) => $(`show-${sort}`);

const drawList = memoised((shown, chosenKey, hiddenSorts, waiting) => {
  const unsaved = new Set(waiting?.map((change) => change.key));
  const labels = labelsOf(shown).filter(({ sort, key }) => !hiddenSorts.has(sort) || key === chosenKey);
  $("labels").replaceChildren(...labels.map(({ sort, label, key }) => {
    const item = html("li", sort, label[WORDS[sort]] ?? NOUNS[sort]);
    const remarks = [label.kind, label.absent && "absent"].filter(Boolean);
    item.append(...remarks.map((remark) => html("span", "remark", ` (${remark})`)));
    if (unsaved.has(key)) item.append(" ", html("span", "badge unsaved", "Not saved"));
    item.classList.toggle("chosen", key === chosenKey);
    item.dataset.key = key;
    return item;
  }));
  $("labels").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
});

const scrollToTop = memoised(() => $("labels").scrollTo(0, 0));

function describeChoice() {
  const { shapes, shape } = picked() ?? {};
  if (!shape) return state.showsCursor ? `Cursor at ${state.cursor.join(", ")}` : "";
  const { box, polygon } = state.drag?.to ?? shape, place = box ? `Box ${box.join(", ")}` : `Polygon of ${polygon.length} corners`;
  return shapes.length > 1 ? `${place} (shape ${shapes.indexOf(shape) + 1} of ${shapes.length})` : place;
}

export function drawPanel() {
  const shown = frame(), { id, game, session, scene_class, exhaustive, privacy_reviewed } = shown;
  write($("name"), `${numberOf(id)} of ${corpus.views.size}: ${id}`);
  write($("source"), [game, !id.startsWith(session) && session, scene_class, exhaustive && "exhaustive"].filter(Boolean).join(" · "));
  write($("reviewed"), privacy_reviewed ? "reviewed" : "unreviewed");
  $("reviewed").className = `badge ${privacy_reviewed ? "reviewed" : "unreviewed"}`;
  $("frame-unsaved").hidden = !corpus.trouble || !corpus.changes.some((change) => change.frame === id);
  for (const sort of SORTS) {
    switchFor(sort).checked = !state.hiddenSorts.has(sort);
    write(switchFor(sort).parentElement.querySelector(".count"), `${shown[sort].length}`);
  }
  scrollToTop(id);
  drawList(shown, state.chosen?.key, state.hiddenSorts, corpus.trouble && corpus.changes);
  $("no-labels").hidden = labelsOf(shown).length > 0;
  write($("place"), describeChoice());
}

export function listenToPanel() {
  $("labels").onpointerdown = (event) => {
    const item = event.target.closest("li");
    if (item && leavePrompt()) choose(item.dataset.key);
    redraw();
  };
  $("layers").onchange = () => {
    state.hiddenSorts = new Set(SORTS.filter((sort) => !switchFor(sort).checked));
    redraw();
  };
}
