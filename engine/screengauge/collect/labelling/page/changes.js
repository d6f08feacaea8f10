// What a change does to a frame. A change has its `frame`'s id, says `what` it is, and is one of:
//   { set }                      new values for fields of the frame
//   { sort, key, set }           the same for a label, where null removes a field
//   { sort, key, add, index }    a new label, by default the last
//   { sort, key, remove }
//   { request }                  a black-out or a discard, which only the server can make

import { KEY, WORDS, hasLabel, labelsOf, same } from "./labels.js";

export const isReview = (change) => !change.sort && change.set?.privacy_reviewed !== undefined;

export const isApproval = (change) => isReview(change) && change.set.privacy_reviewed;

const withFields = (owner, set) => Object.fromEntries(Object.entries({ ...owner, ...set }).filter(([field]) => set[field] !== null));

export function applied(frame, change) {
  const { sort, key, set, add, index, remove } = change;
  if (!sort) return { ...frame, ...set };
  const labels = frame[sort];
  if (remove) return { ...frame, [sort]: labels.filter((label) => label[KEY] !== key) };
  if (set) return { ...frame, [sort]: labels.map((label) => (label[KEY] === key ? { ...withFields(label, set), [KEY]: key } : label)) };
  if (hasLabel(frame, change)) return frame;
  return { ...frame, [sort]: labels.toSpliced(index ?? labels.length, 0, { ...add, [KEY]: key }) };
}

// Returns the change that takes `change` back, given the frame as it was before. That is null if its label has gone.
export function inverse(frame, change) {
  const { sort, key, set, add, what } = change, about = { frame: frame.id, sort, key, what };
  if (add) return { ...about, remove: true };
  if (sort && !hasLabel(frame, change)) return null;
  const index = sort && frame[sort].findIndex((label) => label[KEY] === key), owner = sort ? frame[sort][index] : frame;
  if (set) return { ...about, set: Object.fromEntries(Object.keys(set).map((field) => [field, owner[field] ?? null])) };
  return { ...about, add: owner, index };
}

// All that a person can see or edit of a frame.
function content(frame) {
  const labels = labelsOf(frame).map(({ sort, label }) => [sort, label[WORDS[sort]], label.kind, label.box, label.boxes ?? [], label.polygon]);
  return [frame.image, frame.size, frame.scene_class, frame.exhaustive, frame.privacy_reviewed, labels];
}

// Returns how many of the changes, from the first, make `was` into `now`: they were written, but the answer was lost.
// Returns null if `now` is someone else's work.
export function countWritten(was, changes, now) {
  let frame = was;
  for (const [count, change] of [...changes, null].entries()) {
    if (same(content(frame), content(now))) return count;
    if (!change || change.request) break;
    frame = applied(frame, change);
  }
  return null;
}

// Returns the changes, made on `was`, that would overwrite someone else's version. New labels overwrite nothing.
export function conflicting(was, changes, theirs) {
  const added = new Set(changes.filter((change) => change.add && !hasLabel(was, change)).map((change) => change.key));
  const isWithdrawal = (change) => isReview(change) && !isApproval(change);
  const isMade = (change) => !change.request && same(applied(theirs, change), theirs);
  return changes.filter((change) => !added.has(change.key) && !isWithdrawal(change) && !isMade(change));
}
