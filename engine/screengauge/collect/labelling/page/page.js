// Starts the page, and joins its parts: the corpus's events and the window's, and the order of drawing.

import { adoptSecret, followAddress, forgetAddress, writeAddress } from "./address.js";
import { drawButtons, listenToButtons } from "./commands.js";
import { $, write } from "./dom.js";
import { drawFrameList, listenToFrameList } from "./frame_list.js";
import { listenToKeys } from "./keyboard.js";
import { go } from "./navigation.js";
import { drawPanel, listenToPanel } from "./panel.js";
import { listenToPointer } from "./pointer.js";
import { closePrompt, drawPrompt, focusWork, isUnanswered, leavePrompt, listenToPrompt } from "./prompt.js";
import { startRecovery, storeUnsaved } from "./recovery.js";
import { listed, numberOf } from "./search.js";
import { drawStage } from "./stage.js";
import { corpus, drawWith, frame, note, picked, redraw, state } from "./state.js";
import { drawStatus } from "./status.js";
import { forget } from "./undo.js";

let hasStarted = false, lastNumber = 1;

// Follows the corpus. If the current frame has gone, the listed one that took its place is shown.
function keepFrame() {
  if (!hasStarted) {
    hasStarted = true;
    followAddress();
    startRecovery();
  } else if (!frame()) {
    if (isUnanswered()) corpus.refuse([{ frame: state.at, what: `“${$("answer").value}”` }], `${state.at} has been discarded`);
    closePrompt();
    const frames = listed().length ? listed() : [...corpus.views.values()];
    go((frames.find(({ id }) => numberOf(id) >= lastNumber) ?? frames.at(-1))?.id);
    forgetAddress();
  }
  lastNumber = numberOf(state.at) ?? 1;
  if (!picked()) state.chosen = null;
}

function showView() {
  const view = frame() ? state.view : "empty";
  if (document.body.dataset.view === view) return;
  document.body.dataset.view = view;
  if (!state.prompt && document.activeElement !== $("search")) focusWork();
}

function draw() {
  if (corpus.key !== null) {
    keepFrame();
    showView();
    write($("corpus"), corpus.name);
    if ($("search").value !== state.search) $("search").value = state.search;
    drawFrameList();
    writeAddress();
    if (frame()) {
      drawButtons();
      drawPanel();
      if (state.view === "frame") drawStage();
      drawPrompt();
    } else write($("name"), "The corpus has no frames.");
  }
  drawStatus();
}

function listenToCorpus() {
  let isStoringDue = false;
  corpus.addEventListener("update", () => {
    redraw();
    if (isStoringDue) return;
    isStoringDue = true;
    queueMicrotask(() => {
      isStoringDue = false;
      storeUnsaved();
    });
  });
  corpus.addEventListener("note", ({ detail }) => note(detail));
  corpus.addEventListener("replaced", ({ detail: id }) => {
    forget(id, `Edits of ${id} cannot be undone, since it has been blacked out, discarded or changed elsewhere.`);
    state.selected = new Set([...state.selected].filter((other) => other !== id));
  });
}

function listenToWindow() {
  $("search").oninput = () => {
    state.search = $("search").value;
    redraw();
  };
  document.onpaste = (event) => {
    const address = event.clipboardData.getData("text").trim().replace(/^Open /, "");
    if (!corpus.trouble || !address.startsWith(`${location.origin}/`)) return;
    event.preventDefault();
    adoptSecret(address);
  };
  window.onhashchange = () => {
    if (hasStarted && leavePrompt()) followAddress();
    else forgetAddress();
    redraw();
  };
  // While the page is left alone, another page or command may change the corpus.
  window.onblur = () => {
    if (corpus.outcome?.saved) corpus.outcome = null;
    window.onfocus = () => corpus.refresh();
    redraw();
  };
  window.onbeforeunload = (event) => {
    if (corpus.changes.length || isUnanswered()) event.preventDefault();
  };
  new ResizeObserver(redraw).observe($("work"));
}

drawWith(draw);
listenToKeys();
listenToPointer();
listenToButtons();
listenToPrompt();
listenToPanel();
listenToFrameList();
listenToCorpus();
listenToWindow();
corpus.refresh();
