// The keys. Letters pass through `Typing`, which takes back what they did if they turn out to be words.

import { run } from "./commands.js";
import { $ } from "./dom.js";
import * as editing from "./editing.js";
import { columnCount } from "./frame_list.js";
import { go, openFound, turn } from "./navigation.js";
import { answerPrompt, closePrompt, focusWork, isUnanswered } from "./prompt.js";
import { corpus, frame, picked, redraw, state } from "./state.js";
import { Typing } from "./typing.js";
import { rememberSteps } from "./undo.js";

const MODIFIERS = ["shift", "capslock", "control", "alt", "altgraph", "meta"];
const isCharacter = (key) => [...key].length === 1;

const command = (name) => () => run(name, { byKey: true });

// With Shift, a step is longer.
const stepping = (act, direction) => (event) => act(direction.map((unit) => unit * (event.shiftKey ? Math.max(Math.round(32 / state.zoom), 4) : 1)));

function placeCorner() {
  if (!state.corner) [state.corner, state.chosen, state.showsCursor] = [state.cursor, null, true];
  else if (!editing.draftBox() || !typing.end()) editing.finishBox();
}

const SHARED_KEYS = {
  n: command("next"), p: command("previous"), g: command("next-unreviewed"),
  u: command("undo"), v: command("other-view"), "/": command("search"), "?": command("help"),
};

const KEYS = {
  frame: {
    ...SHARED_KEYS,
    t: command("tool-targets"), x: command("tool-texts"), e: command("tool-elements"), b: command("tool-black"),
    m: () => run("promote") || run("tool-promote"),
    " ": placeCorner,
    escape: () => (picked() || state.corner ? editing.choose(null) : run("close-notes")),
    j: command("previous-label"), l: command("next-label"), "]": command("next-shape"),
    enter: command("words"), k: command("kind"),
    delete: () => run("delete-shape") || run("delete-label"),
    backspace: () => picked() && (state.hint = "Enter changes the label's words, and Delete deletes it."),
    "+": command("zoom-in"), "=": command("zoom-in"), "-": command("zoom-out"), 0: command("zoom-fit"),
    c: command("scene-class"), f: command("exhaustive"), r: command("approve"), q: command("discard"),
    arrowleft: stepping(editing.nudge, [-1, 0]), arrowright: stepping(editing.nudge, [1, 0]),
    arrowup: stepping(editing.nudge, [0, -1]), arrowdown: stepping(editing.nudge, [0, 1]),
    a: stepping(editing.resize, [-1, 0]), d: stepping(editing.resize, [1, 0]),
    w: stepping(editing.resize, [0, -1]), s: stepping(editing.resize, [0, 1]),
  },
  grid: {
    ...SHARED_KEYS,
    " ": command("select"), enter: command("frame-view"), r: command("approve-many"),
    escape: () => run(state.notes.length ? "close-notes" : "select-none"),
    arrowleft: command("previous"), arrowright: command("next"), arrowup: () => turn(-columnCount()), arrowdown: () => turn(columnCount()),
  },
};

const typing = new Typing({
  isCommand: (key) => Object.values(KEYS).some((keys) => Object.hasOwn(keys, key)),
  remember() {
    const { at, view, tool, chosen, corner, cursor, zoom, centre, hiddenSorts } = state;
    corpus.hold();
    return { at, restoreSteps: rememberSteps(), fields: { view, tool, chosen, corner, cursor, zoom, centre, hiddenSorts } };
  },
  keep: () => corpus.release(),
  takeBack({ at, restoreSteps, fields }) {
    corpus.dropHeld();
    closePrompt();
    restoreSteps();
    if (corpus.views.has(at)) {
      go(at);
      Object.assign(state, fields);
    }
    state.hint = "Those keys looked like words, and no prompt was open, so they changed nothing.";
    redraw();
  },
});

// Each of these four says whether the page took the key, so that the browser should not.
function promptKey(key) {
  if (key === "enter" || key === "escape") {
    if (typing.end()) return true;
    if (key === "enter") answerPrompt();
    else closePrompt();
    return true;
  }
  if (key !== "tab") $("answer").focus();
  if (!typing.active || !isCharacter(key)) return false;
  // The letter that opened this prompt may have been part of a word.
  state.prompt.rushed = true;
  typing.prolong();
  const reply = $("answer").value.toLowerCase() + key;
  if (state.prompt.confirms && !["yes", "no"].some((word) => word.startsWith(reply.trim()))) typing.reject();
  return typing.words;
}

function commandKey(key, event) {
  const isTick = key === " " && state.view === "grid" && !typing.words;
  if (isCharacter(key) && !isTick) {
    if (!typing.press(key)) return true;
  } else if (typing.words && key !== "enter" && key !== "escape") {
    typing.prolong(); // Backspace, Delete and the arrows were meant for the words.
    return true;
  } else if (typing.end()) return true;
  if (!Object.hasOwn(KEYS[state.view], key)) return false;
  state.hint = "";
  KEYS[state.view][key](event);
  return true;
}

function searchKey(key) {
  if (key !== "enter" && key !== "escape") return false;
  if (key === "enter") openFound();
  focusWork();
  return true;
}

// In a prompt that has been typed in, Ctrl+Z is the browser's. In one that has not, it takes back the box.
function controlKey(event) {
  const isLatin = /^[a-z]$/i.test(event.key), letter = (isLatin ? event.key : event.code.replace("Key", "")).toLowerCase();
  const name = { z: event.shiftKey ? "redo" : "undo", y: "redo", a: state.view === "grid" && !state.prompt && "select-all" }[letter];
  if (!name || isUnanswered() || (event.target === $("search") && state.search)) return false;
  if (typing.end()) return true;
  if (name === "undo" && (state.prompt || state.corner)) {
    closePrompt();
    state.corner = null;
  } else run(name);
  return true;
}

function takesKey(event) {
  const key = event.key.toLowerCase();
  if (event.altKey && !event.getModifierState("AltGraph")) return false;
  if ((event.ctrlKey || event.metaKey) && !event.altKey) return controlKey(event);
  if (event.target === $("search")) return searchKey(key);
  if ((key === "enter" || key === " ") && event.target.matches("button, a, [type=checkbox]")) return false;
  // Backspace straight after a letter corrects it, so that letter was no command.
  if (key === "backspace" && typing.active && !state.prompt) typing.reject();
  return (key === "enter" && event.repeat) || (state.prompt ? promptKey(key) : commandKey(key, event));
}

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    if (!event.key || event.isComposing || MODIFIERS.includes(event.key.toLowerCase()) || !frame() || state.drag || $("help").open) return;
    if (takesKey(event)) event.preventDefault();
    redraw();
  });
  for (const type of ["pointerdown", "hashchange", "beforeunload"]) window.addEventListener(type, () => typing.end(), { capture: true });
}
