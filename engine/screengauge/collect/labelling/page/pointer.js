// The mouse, the trackpad and touch on the stage.

import { $, clamp } from "./dom.js";
import { finishBox, moveShapeTo, promote } from "./editing.js";
import { labelsOf } from "./labels.js";
import { areaOf, contains, gripAt, moved, shapesOf } from "./shapes.js";
import { frame, picked, redraw, state } from "./state.js";
import { inFrame, panBy, pointOf, scale, zoomBy } from "./viewport.js";

// In pixels of the window: how near an edge takes hold of it, and how far a click may wander.
const REACH_PX = 6, CLICK_PX = 4;
// Pixels of scrolling that double the zoom. One notch of a wheel is about 100, and a pinch gives far smaller steps.
const WHEEL_DOUBLING_PX = 300, PINCH_DOUBLING_PX = 70, LINE_PX = 33;

// Returns the shapes under a point, in the order that clicks choose them: the smallest first, and text last unless text is the tool.
function shapesAt(point) {
  const { tool, hiddenSorts } = state;
  const isOffered = ({ sort }) => !hiddenSorts.has(sort) && (tool !== "promote" || sort === "elements");
  const rank = ({ sort }) => Number((sort === "texts") !== (tool === "texts"));
  return labelsOf(frame()).filter(isOffered)
    .flatMap((each) => shapesOf(each.label).map((shape) => ({ ...each, shape })))
    .filter(({ shape }) => contains(shape, point, 2 / scale()))
    .sort((a, b) => rank(a) - rank(b) || areaOf(a.shape) - areaOf(b.shape));
}

// A box that was just drawn gives no grip, since its neighbour often shares an edge with it.
function gripUnder(point) {
  const shape = !state.chosen?.fresh && picked()?.shape;
  return shape ? gripAt(shape, point, REACH_PX / scale()) : null;
}

function cursorFor(grip) {
  if (!grip || state.tool === "pan" || state.tool === "promote") return "";
  if (!grip.sides || grip.sides.length > 2) return "move";
  const edges = [[1, "n"], [3, "s"], [0, "w"], [2, "e"]].filter(([side]) => grip.sides.includes(side));
  return `${edges.map(([, letter]) => letter).join("")}-resize`;
}

// Chooses what is under the point. Another click there chooses the next label down.
function click(point, before) {
  const stack = shapesAt(point), index = stack.findIndex(({ key, shape }) => key === before?.key && shape.part === before.part);
  const next = stack[state.tool === "promote" ? 0 : (index + 1) % stack.length];
  [state.chosen, state.corner] = [next ? { key: next.key, part: next.shape.part } : null, null];
  if (next && state.tool === "promote") promote({ alwaysAsk: false });
}

// A drag pans, moves what it grips of the chosen shape, or else draws.
function press(event) {
  const start = [event.clientX, event.clientY], point = pointOf(event), before = state.chosen;
  const pans = event.button !== 0 || state.tool === "pan" || state.tool === "promote";
  if (state.drag || (state.prompt && event.button === 0)) return;
  $("stage").setPointerCapture(event.pointerId);
  state.drag = { start, last: start, before, pans, isClick: event.button === 0 };
  if (pans) return;
  [state.cursor, state.hint] = [inFrame(point), ""];
  const grip = gripUnder(point);
  if (grip) state.drag = { ...state.drag, grip, shape: picked().shape, from: state.cursor };
  else [state.corner, state.chosen] = [state.cursor, null];
}

function move(event) {
  const { drag } = state, now = [event.clientX, event.clientY];
  if (drag) {
    const isClick = drag.isClick && now.every((value, axis) => Math.abs(value - drag.start[axis]) < CLICK_PX);
    state.drag = { ...drag, last: now, isClick };
    if (drag.pans) return panBy(drag.last.map((value, axis) => value - now[axis]));
  }
  if (state.prompt) return;
  const point = pointOf(event);
  if (drag || !state.chosen) [state.cursor, state.showsCursor] = [inFrame(point), true];
  if (drag?.grip && !state.drag.isClick) {
    state.drag.to = moved(drag.shape, state.cursor.map((value, axis) => value - drag.from[axis]), drag.grip, frame().size);
  } else if (!drag) {
    state.hovered = shapesAt(point)[0] ?? null;
    $("stage").style.cursor = cursorFor(gripUnder(point));
  }
}

function release(event) {
  const { drag } = state;
  [state.drag, state.hovered] = [null, null];
  if (!drag) return;
  if (drag.isClick) click(pointOf(event), drag.before);
  else if (drag.to && picked()) moveShapeTo(drag.to);
  else if (!drag.pans && state.corner) finishBox();
}

function leave() {
  [state.hovered, state.showsCursor] = [null, false];
}

function cancel() {
  [state.drag, state.corner] = [null, state.prompt && state.corner];
}

// Scrolling zooms, in proportion to how far it goes. Sideways, or with Shift, it pans.
function scroll(event) {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PX, [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) return panBy([dx || dy, 0]);
  zoomBy(2 ** clamp(-dy / (event.ctrlKey ? PINCH_DOUBLING_PX : WHEEL_DOUBLING_PX), -0.5, 0.5), pointOf(event));
}

export function listenToPointer() {
  const handlers = { pointerdown: press, pointermove: move, pointerup: release, pointercancel: cancel, wheel: scroll, pointerleave: leave };
  for (const [type, handle] of Object.entries(handlers)) {
    $("stage").addEventListener(type, (event) => {
      if (frame()) handle(event);
      redraw();
    }, { passive: false });
  }
  $("stage").oncontextmenu = (event) => event.preventDefault(); // The right button pans.
}
