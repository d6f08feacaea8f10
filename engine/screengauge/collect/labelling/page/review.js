// The privacy review: approving frames, blacking out, and discarding.

import { counted } from "./dom.js";
import { hasBeenShown, imageFault, isPictureHeldUp } from "./pictures.js";
import { confirm } from "./prompt.js";
import { listed } from "./search.js";
import { corpus, frame, note, state } from "./state.js";
import { edit, editForGood } from "./undo.js";

const approval = ({ id }) => ({ frame: id, set: { privacy_reviewed: true }, what: "the approval" });
const withdrawal = ({ id }) => ({ frame: id, set: { privacy_reviewed: false }, what: "withdrawing the approval" });

// Returns why the current frame cannot be approved, if it cannot.
export function obstacleToApproval() {
  if (imageFault(frame())) return "A frame cannot be approved without a usable image.";
  if (isPictureHeldUp(frame())) return "This frame cannot be approved until its image has been shown.";
  return null;
}

// Asks, and then approves those of the frames that are still as they were when it asked.
function approveAfterAsking(frames, options) {
  const upsets = frames.map(({ id }) => corpus.upsets(id));
  confirm(options, () => {
    const { unchanged = [], changed = [] } = Object.groupBy(frames, ({ id }, index) => (corpus.upsets(id) === upsets[index] && corpus.views.has(id) ? "unchanged" : "changed"));
    for (const each of changed) corpus.refuse([approval(each)], "the frame is not as it was when you were asked; look at it again");
    if (unchanged.length) edit(unchanged.map(approval));
    if (unchanged.length > 1) state.hint = "Ctrl+Z takes the approval back.";
    if (state.view === "grid") state.selected = new Set();
  });
}

// Approves the current frame, or withdraws its approval. A key may be a slip, so for a key it `asks` first.
export function toggleApproval({ asks }) {
  if (frame().privacy_reviewed) edit([withdrawal(frame())]);
  else if (asks) approveAfterAsking([frame()], { question: "Is there nothing private on this frame, or in its labels?", action: "Approve" });
  else edit([approval(frame())]);
}

// Returns the ticked frames. One that a filter or a search hides does not count.
export const selectedFrames = () => listed().filter(({ id }) => state.selected.has(id));

// Returns the frames that approval in bulk is for: the unreviewed of those ticked, or with none ticked, of all that are listed.
export function framesToApprove() {
  const ticked = selectedFrames();
  return (ticked.length ? ticked : listed()).filter((each) => !each.privacy_reviewed);
}

export function approveInBulk() {
  const { sound = [], broken = [] } = Object.groupBy(framesToApprove(), (each) => (imageFault(each) ? "broken" : "sound"));
  if (broken.length) note(`These frames have no usable image, so they cannot be approved: ${broken.map(({ id }) => id).join(", ")}.`);
  if (!sound.length) return;
  const unseen = sound.filter((each) => !hasBeenShown(each)).length, frames = counted(sound.length, "frame");
  approveAfterAsking(sound, {
    question: `Is there nothing private on ${sound.length === 1 ? "this frame, or in its" : `these ${frames}, or in their`} labels?`,
    advice: unseen ? `You have not yet scrolled to ${unseen} of them.` : "",
    action: `Approve ${frames}`,
  });
}

export function withdrawInBulk() {
  edit(selectedFrames().filter((each) => each.privacy_reviewed).map(withdrawal));
}

export function blackOut(box) {
  const options = { question: "Black this out for good, with the labels under it?", advice: "This cannot be undone.", action: "Black it out", box };
  confirm(options, () => editForGood({ request: { black_out: box }, what: "the black-out" }, "A black-out cannot be undone, nor can earlier edits of its frame."));
}

export function discard() {
  const options = { question: "Discard this frame and its image for good?", advice: "This cannot be undone.", action: "Discard it" };
  confirm(options, () => editForGood({ request: { discard: true }, what: "discarding it" }, "A discarded frame cannot be brought back."));
}
