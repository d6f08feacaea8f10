// Making elements. Whatever comes from a corpus or an agent reaches a page only as a text node.
"use strict";

const SVG_TAGS = ["svg", "g", "image", "rect", "polygon", "circle", "path", "text"];

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Control characters are spelled out, so that an escape code or a change of direction shows as what it is.
// Line ends, tabs, and the joiners within words and emoji are ordinary text.
function printable(text) {
  const spelled = (character) => `\\u${character.codePointAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replaceAll("\r\n", "\n").replace(/[^\P{C}\n\t\u200c\u200d]/gu, spelled);
}

// A child that is false, null or empty is left out.
function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean).map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}

// The step that an arrow key asks for, or 0. With a modifier the key is the browser's, as Alt+Left is.
function arrowStep({ key, altKey, ctrlKey, metaKey }) {
  if (altKey || ctrlKey || metaKey) return 0;
  return { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
}
