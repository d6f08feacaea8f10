// The geometry of labels, in frame pixels. A shape has a `box` or a `polygon`, and says which `part` of its label it is:
// "box", "polygon", or an index in the label's further `boxes`.

import { clamp } from "./dom.js";

const AXES = [0, 1];
// A grip is what a drag holds: some `sides` of a box, one `corner` of a polygon, or the whole shape.
export const WHOLE = { sides: [0, 1, 2, 3] };

export const between = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[0], b[0]), Math.max(a[1], b[1])];

export const middleOf = (box) => AXES.map((axis) => (box[axis] + box[axis + 2]) / 2);

export function shapesOf({ box, polygon, boxes = [] }) {
  return [box && { part: "box", box }, polygon && { part: "polygon", polygon }, ...boxes.map((each, part) => ({ part, box: each }))].filter(Boolean);
}

export function boundsOf({ box, polygon }) {
  if (box) return box;
  const [xs, ys] = AXES.map((axis) => polygon.map((corner) => corner[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function cornersOf({ box, polygon }) {
  return polygon ?? [[box[0], box[1]], [box[2], box[1]], [box[2], box[3]], [box[0], box[3]]];
}

const edgesOf = (corners) => corners.map((corner, index) => [corner, corners.at(index - 1)]);

export function areaOf(shape) {
  return Math.abs(edgesOf(cornersOf(shape)).reduce((sum, [[x1, y1], [x2, y2]]) => sum + x1 * y2 - x2 * y1, 0)) / 2;
}

export function contains({ box, polygon }, point, margin = 0) {
  if (box) return AXES.every((axis) => box[axis] - margin <= point[axis] && point[axis] <= box[axis + 2] + margin);
  const [x, y] = point;
  const crossings = edgesOf(polygon).filter(([[x1, y1], [x2, y2]]) => y1 > y !== y2 > y && x < x1 + ((y - y1) * (x2 - x1)) / (y2 - y1));
  return crossings.length % 2 === 1;
}

// Returns what a drag from this point would hold, or null if it misses the shape.
export function gripAt(shape, point, reach) {
  const isNear = (value, axis) => Math.abs(value - point[axis % 2]) <= reach;
  const corner = shape.polygon?.findIndex((each) => each.every(isNear)) ?? -1;
  if (corner >= 0) return { corner };
  if (!contains(shape, point, reach)) return null;
  const sides = WHOLE.sides.filter((side) => shape.box && isNear(shape.box[side], side));
  return sides.length ? { sides } : WHOLE;
}

// Moves what the grip holds, as far as it can go without leaving the frame or emptying a box.
export function moved(shape, wanted, grip, size) {
  const { box, polygon } = shape;
  const holdsCorner = (index) => grip.corner === undefined || grip.corner === index;
  const step = AXES.map((axis) => {
    const sides = grip.sides?.filter((side) => side % 2 === axis);
    const held = box ? sides.map((side) => box[side]) : polygon.filter((_, index) => holdsCorner(index)).map((corner) => corner[axis]);
    let [least, most] = [-Math.min(...held), size[axis] - Math.max(...held)];
    if (box && sides.length === 1) {
      const slack = box[axis + 2] - box[axis] - 1;
      if (sides[0] === axis) most = Math.min(most, slack);
      else least = Math.max(least, -slack);
    }
    return clamp(wanted[axis], Math.min(least, 0), Math.max(most, 0));
  });
  const shifted = (value, axis) => (step[axis % 2] ? Number((value + step[axis % 2]).toFixed(4)) : value);
  if (box) return { ...shape, box: box.map((value, side) => (grip.sides.includes(side) ? shifted(value, side) : value)) };
  return { ...shape, polygon: polygon.map((corner, index) => (holdsCorner(index) ? corner.map(shifted) : corner)) };
}

// Returns the fields to set, for a label to have this shape in place of the old one.
export function fieldsWith(label, shape) {
  if (typeof shape.part === "number") return { boxes: label.boxes.with(shape.part, shape.box) };
  return { [shape.part]: shape[shape.part] };
}

// Returns the fields to set, for a label to lose one of its several shapes.
export function fieldsWithout(label, part) {
  if (typeof part === "number") return { boxes: label.boxes.toSpliced(part, 1) };
  if (label.box && label.polygon) return { [part]: null };
  return { polygon: null, box: label.boxes[0], boxes: label.boxes.slice(1) };
}
