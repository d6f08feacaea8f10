// What every page's script begins with. Whatever comes from a corpus or an agent reaches a page only as a text node.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pictureAddress = (base64) => URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));

// Control characters are spelled out, so that an escape code or a change of direction shows as what it is.
const printable = (text) =>
  String(text).replace(/[^\P{C}\n]/gu, (c) => `\\u${c.codePointAt(0).toString(16).padStart(4, "0")}`);

function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "g", "image", "rect", "polygon", "circle", "text"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean).map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}

const rectangle = ([x1, y1, x2, y2]) => make("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 });

function haloed(name, shape) {
  const halo = shape.cloneNode();
  halo.setAttribute("class", "halo");
  return make("g", { class: name }, halo, shape);
}
