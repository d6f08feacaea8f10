// Which part of the frame the stage shows, and where a point of one is in the other.

import { $, clamp } from "./dom.js";
import { frame, state } from "./state.js";

const MARGIN_PX = 10;
const MOST_ZOOM = 32;

export const stageRectangle = () => $("stage").getBoundingClientRect();

// Returns how many pixels of the window one pixel of the frame takes.
export function scale() {
  const { width, height } = stageRectangle(), [across, down] = frame().size;
  return state.zoom * Math.min(Math.max(width - 2 * MARGIN_PX, 1) / across, Math.max(height - 2 * MARGIN_PX, 1) / down);
}

// Returns the [x, y, width, height] of the frame that is shown: as near to the wanted centre as keeps the picture in view.
export function viewBox() {
  const { width, height } = stageRectangle(), ratio = scale(), sides = [width / ratio, height / ratio];
  const origin = frame().size.map((side, axis) => {
    const half = Math.min(sides[axis] / 2 - MARGIN_PX / ratio, side / 2);
    return clamp(state.centre[axis], half, side - half) - sides[axis] / 2;
  });
  return [...origin, ...sides];
}

function shownCentre() {
  const [x, y, width, height] = viewBox();
  return [x + width / 2, y + height / 2];
}

export const inFrame = (point) => point.map((value, axis) => clamp(Math.round(value), 0, frame().size[axis]));

// Returns the point of the frame that is under a mouse event, unrounded.
export function pointOf({ clientX, clientY }) {
  const { left, top } = stageRectangle(), [x, y] = viewBox(), ratio = scale();
  return [x + (clientX - left) / ratio, y + (clientY - top) / ratio];
}

export function inWindow(box) {
  const { left, top } = stageRectangle(), view = viewBox(), ratio = scale();
  return box.map((value, side) => [left, top][side % 2] + (value - view[side % 2]) * ratio);
}

// Zooms, and keeps the point `about` where it is on the screen.
export function zoomBy(factor, about = shownCentre()) {
  const zoom = clamp(state.zoom * factor, 1, MOST_ZOOM);
  state.centre = shownCentre().map((value, axis) => about[axis] + ((value - about[axis]) * state.zoom) / zoom);
  state.zoom = zoom;
}

// Moves the view by so many pixels of the window.
export function panBy(step) {
  state.centre = shownCentre().map((value, axis) => value + step[axis] / scale());
}
