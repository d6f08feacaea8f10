// Draws the current frame: its picture, its labels, and what is being drawn or dragged.

import { $, memoised, outline, placeBeside, setAttributes, write } from "./dom.js";
import { draftBox } from "./editing.js";
import { labelsOf } from "./labels.js";
import { neighbour } from "./navigation.js";
import { imageFault, isPictureHeldUp, stagePictures, thumbnails } from "./pictures.js";
import { boundsOf, cornersOf, shapesOf } from "./shapes.js";
import { corpus, frame, picked, state } from "./state.js";
import { inWindow, scale, stageRectangle, viewBox } from "./viewport.js";

const HANDLE_PX = 3.5;

const drawPicture = memoised((url) => {
  $("picture").removeAttribute("href"); // The last picture must not stand under this one's labels.
  if (url) $("picture").setAttribute("href", url);
});

// Targets lie on top. Texts lie beneath, since a blue line along a yellow one looks as green as a target's.
const LAYERS = ["texts", "elements", "targets"];

const drawLabels = memoised((shown, hiddenSorts, chosenKey) => {
  const labels = labelsOf(shown).filter(({ sort, key }) => !hiddenSorts.has(sort) && key !== chosenKey);
  labels.sort((a, b) => LAYERS.indexOf(a.sort) - LAYERS.indexOf(b.sort));
  $("boxes").replaceChildren(...labels.flatMap(({ sort, label }) => shapesOf(label).map((shape) => outline(shape, sort))));
});

function chosenOutlines() {
  const { sort, shapes, shape } = picked() ?? {};
  if (!shape) return [];
  const held = state.drag?.to ?? shape, [left, top, right, bottom] = boundsOf(held);
  const reach = Math.min(HANDLE_PX / scale(), Math.max(right - left, bottom - top) / 5); // They must not hide a small shape.
  const handles = state.chosen.fresh ? [] : cornersOf(held).map(([x, y]) => outline({ box: [x - reach, y - reach, x + reach, y + reach] }, "handle"));
  return [...shapes.filter((each) => each !== shape).map((each) => outline(each, `${sort} sibling`)), outline(held, `${sort} chosen`), ...handles];
}

function drawOverlay() {
  const { at, cursor, corner, chosen, hovered, tool, prompt, drag } = state, [width, height] = frame().size;
  const blackOuts = corpus.changes.filter((change) => change.frame === at && change.request?.black_out);
  $("overlay").replaceChildren(
    ...blackOuts.map(({ request }) => outline({ box: request.black_out }, "black pending")),
    ...(hovered && !corner && !drag && !prompt ? [outline(hovered.shape, `${hovered.sort} hovered`)] : []),
    ...chosenOutlines(),
    ...(draftBox() ? [outline({ box: draftBox() }, `${tool} draft`)] : []),
  );
  const draws = state.showsCursor && !chosen && !prompt && tool !== "pan" && tool !== "promote";
  $("cursor").setAttribute("d", draws ? `M${cursor[0]} 0V${height}M0 ${cursor[1]}H${width}` : "");
}

function drawPromoteButton() {
  const chosen = picked();
  $("promote").hidden = chosen?.sort !== "elements" || Boolean(state.prompt || state.drag || state.chosen.fresh);
  if (!$("promote").hidden) placeBeside($("promote"), inWindow(chosen.label.box), stageRectangle());
}

function pictureFault(shown) {
  if (imageFault(shown)) return `This frame has no usable image, so it cannot be labelled or approved.\n${imageFault(shown)}`;
  return isPictureHeldUp(shown) ? "This frame's full picture has not come from the server, so it cannot be approved yet." : "";
}

export function drawStage() {
  const shown = frame(), [width, height] = shown.size;
  stagePictures.want([shown, neighbour(1)].filter(Boolean));
  drawPicture(stagePictures.show(shown) ?? thumbnails.show(shown));
  setAttributes($("stage"), { viewBox: viewBox().join(" "), "data-using": state.tool, class: state.zoom > 1 && scale() >= 2 ? "close" : "" });
  for (const id of ["picture", "backdrop"]) setAttributes($(id), { width, height });
  drawLabels(shown, state.hiddenSorts, state.chosen?.key);
  drawOverlay();
  drawPromoteButton();
  write($("fault"), pictureFault(shown));
  write($("zoom"), `${Number(state.zoom.toFixed(1))}×`);
}
