// The list of frames, which is a strip beside the stage or a grid in its place. Only cards near the screen get a picture.

import { addressOf } from "./address.js";
import { $, counted, html, memoised, outline, write } from "./dom.js";
import { go, neighbour, openFrame } from "./navigation.js";
import { gridPictures, imageFault, thumbnails } from "./pictures.js";
import { focusWork, leavePrompt } from "./prompt.js";
import { listed, numberOf } from "./search.js";
import { shapesOf } from "./shapes.js";
import { corpus, redraw, state } from "./state.js";

const ID_END = 9;

const cards = new Map(), nearScreen = new Set();
let observer = null, lastTicked = null;

class Card {
  element = $("card").content.firstElementChild.cloneNode(true);
  #part = (selector) => this.element.querySelector(selector);

  constructor(id) {
    this.element.dataset.id = id;
    this.#part("a").href = addressOf({ at: id, filter: "all" });
    this.#part("a").title = id;
    this.#part("input").ariaLabel = `Select ${id}`;
    // A long id is cut in the middle, since ids often differ only at their ends.
    write(this.#part(".id-start"), [...id].slice(0, -ID_END).join(""));
    write(this.#part(".id-end"), [...id].slice(-ID_END).join(""));
    observer.observe(this.element);
  }

  drawFacts = memoised((frame, number, isUnsaved) => {
    const badges = [
      frame.targets.length ? html("span", "badge", counted(frame.targets.length, "target")) : html("span", "badge unlabelled", "no targets"),
      frame.privacy_reviewed ? html("span", "badge reviewed", "reviewed") : html("span", "badge unreviewed", "unreviewed"),
    ];
    write(this.#part(".number"), `${number}`);
    this.#part(".badges").replaceChildren(...badges, ...(isUnsaved ? [html("span", "badge unsaved", "Not saved")] : []));
  });

  drawChoice = memoised((isCurrent, isSelected) => {
    this.element.ariaCurrent = isCurrent ? "true" : null;
    this.#part("a").tabIndex = this.#part("input").tabIndex = isCurrent ? 0 : -1;
    this.#part("input").checked = isSelected;
  });

  drawPicture = memoised((url, fault) => {
    write(this.#part(".missing"), fault ? "No usable image" : "");
    if (url) this.#part("img").src = url;
    else this.#part("img").removeAttribute("src");
  });

  drawTargets = memoised(({ size, targets }) => {
    this.#part("svg").setAttribute("viewBox", `0 0 ${size.join(" ")}`);
    this.#part("svg").replaceChildren(...targets.flatMap(shapesOf).map((shape) => outline(shape, "targets")));
  });
}

function cardFor(id) {
  if (!cards.has(id)) cards.set(id, new Card(id));
  return cards.get(id);
}

const drawCards = memoised((frames, trouble, at, selected) => {
  const unsaved = new Set(trouble ? corpus.changes.map((change) => change.frame) : []);
  for (const frame of frames) {
    cardFor(frame.id).drawFacts(frame, numberOf(frame.id), unsaved.has(frame.id));
    cardFor(frame.id).drawChoice(frame.id === at, selected.has(frame.id));
  }
  const elements = frames.map(({ id }) => cardFor(id).element), { children } = $("cards");
  if (elements.length === children.length && elements.every((element, index) => element === children[index])) return;
  const fragment = new DocumentFragment();
  for (const element of elements) fragment.append(element);
  $("cards").replaceChildren(fragment);
});

// An edit may have taken the current frame out of the list, and then its neighbour marks the place.
const scrollToCurrent = memoised((at) => {
  const nearest = listed().find(({ id }) => id === at) ?? neighbour(1) ?? neighbour(-1);
  cards.get(nearest?.id)?.element.scrollIntoView({ block: "nearest" });
});

const scrollToTop = memoised(() => $("frames").scrollTo(0, 0));

function drawPictures() {
  const pictures = state.view === "grid" && state.cardSize === "large" ? gridPictures : thumbnails;
  const frames = listed().filter(({ id }) => nearScreen.has(id));
  pictures.want(frames);
  for (const frame of frames) {
    const card = cardFor(frame.id);
    card.drawPicture(pictures.show(frame) ?? thumbnails.show(frame), imageFault(frame));
    card.drawTargets(frame);
  }
}

export function drawFrameList() {
  $("frames").dataset.size = state.cardSize;
  drawCards(listed(), corpus.trouble, state.at, state.selected);
  scrollToTop(state.filter, state.search);
  scrollToCurrent(state.at, state.view, state.cardSize);
  drawPictures();
  $("no-frames").hidden = listed().length > 0 || corpus.views.size === 0;
}

export function columnCount() {
  return getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;
}

// Ticks a frame or clears it. As a `range`, it does the same to all the frames back to the last that was ticked.
export function toggleSelected(id, { range = false } = {}) {
  const ids = listed().map((frame) => frame.id), here = ids.indexOf(id), there = range && ids.includes(lastTicked) ? ids.indexOf(lastTicked) : here;
  const selected = new Set(state.selected), ticks = !selected.has(id);
  for (const each of ids.slice(Math.min(here, there), Math.max(here, there) + 1)) {
    if (ticks) selected.add(each);
    else selected.delete(each);
  }
  [state.selected, lastTicked] = [selected, id];
}

function click(event) {
  const id = event.target.closest(".card")?.dataset.id, isTick = event.target.matches("input");
  if (id === undefined || event.target.matches("label") || (!isTick && (event.ctrlKey || event.metaKey))) return;
  const proceeds = leavePrompt();
  if (!isTick || !proceeds) event.preventDefault();
  if (proceeds && state.view === "grid" && (isTick || event.shiftKey)) {
    toggleSelected(id, { range: event.shiftKey });
    go(id);
  } else if (proceeds) openFrame(id);
  if (proceeds) focusWork();
  redraw();
}

export function listenToFrameList() {
  observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) nearScreen.add(target.dataset.id);
      else nearScreen.delete(target.dataset.id);
    }
    redraw();
  }, { root: $("frames"), rootMargin: "150px 0px" });
  $("cards").onclick = click;
}
