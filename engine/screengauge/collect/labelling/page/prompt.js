// The one prompt, which asks for words or for a yes. While it is open it keeps the focus.

import { $, placeBeside, write } from "./dom.js";
import { redraw, state } from "./state.js";
import { inWindow, stageRectangle } from "./viewport.js";

// Tells whether the prompt holds words that would be lost.
export const isUnanswered = () => state.prompt !== null && !state.prompt.confirms && $("answer").value !== state.prompt.value;

// Opens the prompt, beside a `box` of the frame if it has one. `then` is given the answer, and whether it was rushed.
export function ask({ question, advice = "", value = "", known = [], action = "Save", box = null, confirms = false }, then) {
  write($("question"), question);
  write($("advice"), advice);
  write($("accept"), action);
  $("answer").value = value;
  $("answer").placeholder = confirms ? "Type yes and press Enter, or click below" : "";
  $("known").replaceChildren(...[...new Set(known)].filter(Boolean).map((name) => new Option(name, name)));
  $("prompt").hidden = false;
  state.prompt = { then, box, confirms, value: $("answer").value, rushed: false };
  drawPrompt();
  $("answer").select();
  $("answer").focus();
}

// Asks for a click, or for the word "yes", since a description typed at the wrong moment presses every key in it.
export function confirm(options, then) {
  ask({ ...options, confirms: true }, (reply) => {
    if (reply.toLowerCase() === "yes") then();
    else state.hint = "Nothing was changed.";
  });
}

export function closePrompt() {
  if (!state.prompt) return;
  [state.prompt, state.corner, $("prompt").hidden] = [null, null, true];
  focusWork();
}

export function focusWork() {
  $(state.view === "grid" ? "frames" : "stage").focus({ preventScroll: true });
}

// Closes the prompt and acts on it at once, so that a quick typist's next key finds the page ready.
export function answerPrompt(text = $("answer").value.trim()) {
  const { then, rushed } = state.prompt;
  closePrompt();
  then(text, rushed);
}

// Makes way for another command, and says whether it could: words that were typed are never dropped.
export function leavePrompt() {
  if (isUnanswered()) {
    state.hint = "Save or cancel what you have typed first.";
    return false;
  }
  closePrompt();
  return true;
}

export function drawPrompt() {
  if (!state.prompt) return;
  const area = state.view === "grid" ? $("frames").getBoundingClientRect() : stageRectangle();
  const [x, y] = [area.left + (area.width - $("prompt").offsetWidth) / 2, area.top + area.height / 5];
  placeBeside($("prompt"), state.prompt.box ? inWindow(state.prompt.box) : [x, y, x, y], area);
}

export function listenToPrompt() {
  $("prompt").onsubmit = (event) => event.preventDefault();
  $("accept").onclick = () => {
    if (state.prompt) answerPrompt(state.prompt.confirms ? "yes" : undefined);
    redraw();
  };
  $("cancel").onclick = () => {
    closePrompt();
    redraw();
  };
  // A click on a button leaves the focus where it was too, so that Space and Enter stay commands.
  document.addEventListener("mousedown", (event) => {
    const isText = event.target.closest("#answer, #note-text, dialog");
    if (!isText && (state.prompt || event.target.closest("button, label, .card"))) event.preventDefault();
  });
}
