// Shapes on a frame, in its pixels. `unit` is the size of a marker, in those pixels.
const pictureAddresses = new Map();

function pictureAddress(base64) {
  if (!pictureAddresses.has(base64)) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    pictureAddresses.set(base64, URL.createObjectURL(new Blob([bytes], { type: "image/jpeg" })));
  }
  return pictureAddresses.get(base64);
}

const picture = (base64, width, height) => make("image", { href: pictureAddress(base64), width, height, preserveAspectRatio: "none" });
const blank = (words) => make("span", { class: "blank" }, words);
const holds = ([left, top, width, height], [x, y]) => x >= left && y >= top && x <= left + width && y <= top + height;

// A margin keeps the line off what is in the box.
function rectangle([x1, y1, x2, y2], margin = 0) {
  return make("rect", { x: x1 - margin, y: y1 - margin, width: x2 - x1 + 2 * margin, height: y2 - y1 + 2 * margin });
}

// A dark line under a shape makes it visible on any picture.
function haloed(name, shape) {
  const halo = shape.cloneNode();
  halo.setAttribute("class", "halo");
  return make("g", { class: name }, halo, shape);
}

const ring = (name, [cx, cy], r) => haloed(name, make("circle", { cx, cy, r }));

function cross(name, [x, y], unit) {
  const arms = `M${-unit} ${-unit}L${unit} ${unit}M${-unit} ${unit}L${unit} ${-unit}`;
  return haloed(name, make("path", { d: arms, transform: `translate(${x} ${y})` }));
}

// An arrow that ends at `to`, and points away from `from`.
function arrow(name, from, to, length, unit) {
  const degrees = (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;
  const shaft = `M${-length} 0H0M${-unit} ${-unit}L0 0L${-unit} ${unit}`;
  return haloed(`${name} arrow`, make("path", { d: shaft, transform: `translate(${to.join(" ")}) rotate(${degrees})` }));
}

// An arrow at the edge of a view, towards a point beyond it.
function arrowTowards(name, [x, y], [left, top, width, height], unit) {
  const edge = [clamp(x, left + unit, left + width - unit), clamp(y, top + unit, top + height - unit)];
  return arrow(name, [left + width / 2, top + height / 2], edge, 3 * unit, unit);
}

// The agent's marks that are in a view. Each is a number and a box.
function markLayer(marks, [left, top, width, height], unit, numbered) {
  const inView = marks.filter(([, x1, y1, x2, y2]) => x2 > left && y2 > top && x1 < left + width && y1 < top + height);
  const shapes = inView.flatMap(([number, ...box]) => [rectangle(box), numbered && make("text", { x: box[0], y: box[1] }, `${number}`)]);
  return make("g", { class: "marks", "font-size": unit * 1.3 }, ...shapes);
}
