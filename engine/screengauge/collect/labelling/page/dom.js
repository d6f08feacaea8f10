// Small helpers for the document. Users' text reaches it only as `textContent` or as an attribute's value.

export const $ = (id) => document.getElementById(id);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Sets an element's text, unless it has that text already: a screen reader would announce it again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function html(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Makes the SVG element for a shape, which has a `box` or a `polygon`.
export function outline({ box, polygon }, className) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", box ? "rect" : "polygon");
  const place = box ? { x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] } : { points: polygon.join(" ") };
  return setAttributes(element, { ...place, class: className });
}

// Wraps a function so that it runs again only when an argument is another object or value.
export function memoised(compute) {
  let last = null, result;
  return (...now) => {
    if (!last || now.some((value, index) => value !== last[index])) [last, result] = [now, compute(...now)];
    return result;
  };
}

// Puts a floating element just under a rectangle of the window, or over it where there is no room.
export function placeBeside(element, [left, top, , bottom], within) {
  const gap = 10, { offsetWidth: width, offsetHeight: height } = element;
  const y = bottom + gap + height <= within.bottom ? bottom + gap : top - gap - height;
  element.style.left = `${clamp(left, within.left + gap, Math.max(within.right - width - gap, 0))}px`;
  element.style.top = `${clamp(y, within.top, within.bottom - height)}px`;
}
