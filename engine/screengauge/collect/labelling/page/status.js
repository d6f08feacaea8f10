// The foot of the page, which says what to do next and whether all is saved, and the notes.

import { $, counted, write } from "./dom.js";
import { named } from "./labels.js";
import { imageFault } from "./pictures.js";
import { selectedFrames } from "./review.js";
import { corpus, frame, picked, state } from "./state.js";

const GUIDANCE = {
  targets: "Drag a box round something that an agent should find, and describe it. Click a box to change it.",
  texts: "Drag a box round one line of text, and type what it says.",
  elements: "Drag a box round something that can be clicked, but is no target.",
  promote: "Click a yellow element to turn it into a target.",
  black: "Drag a box over anything private, to black it out for good.",
  pan: "Drag to move the picture, and scroll to zoom. The right or middle button pans with any tool.",
};

function guidance() {
  if (!frame()) return "";
  if (state.prompt) return state.prompt.confirms ? "Esc cancels." : "Enter saves, and Esc cancels.";
  if (state.view === "grid") return "Click a frame to open it, or tick it to select it. Shift selects a range.";
  if (imageFault(frame())) return "Mend the image, or discard the frame.";
  const { hovered } = state, chosen = picked();
  if (hovered && hovered.key !== chosen?.key) return `Click to ${state.tool === "promote" ? "make a target of" : "choose"} ${named(hovered)}.`;
  if (chosen?.shape && !state.chosen.fresh) return "Drag it to move it, or drag an edge or a corner. Click again for the label beneath. Esc lets go.";
  return GUIDANCE[state.tool];
}

// The one place that says "Saved": nothing is waiting to be sent, and nothing is half made.
function status() {
  const { changes, trouble, outcome } = corpus;
  if (trouble && changes.length) {
    const edits = counted(new Set(changes.map((change) => change.group)).size, "edit");
    return [`Not saved: ${trouble}. This tab keeps ${edits}, and will go on trying.`, "fault"];
  }
  if (trouble) return [`The corpus cannot be read: ${trouble}.`, "fault"];
  if (changes.length) return ["Saving", "waiting"];
  if (outcome?.refusal) return [`Not saved: ${outcome.refusal}`, "fault"];
  if (state.prompt || state.corner || state.drag?.to) return ["Editing", "waiting"];
  return [outcome?.saved ? "Saved" : "", ""];
}

export function drawStatus() {
  const [text, style] = status(), selected = selectedFrames().length;
  write($("status"), text);
  $("status").className = style;
  write($("hint"), state.hint);
  write($("guidance"), state.hint || style === "fault" ? "" : guidance());
  write($("selection"), selected ? `${selected} selected` : "");
  write($("note-text"), state.notes.join("\n\n"));
  $("notes").hidden = state.notes.length === 0;
  document.title = `${corpus.trouble && corpus.changes.length ? "Not saved · " : ""}${corpus.name || "Label"} · screengauge`;
}
