// A frame's labels: their sorts, their words, and their identity on this page.

// Each sort of label, with the field that holds its words.
export const WORDS = { targets: "description", texts: "text", elements: "role" };
export const SORTS = Object.keys(WORDS);
export const NOUNS = { targets: "target", texts: "text", elements: "element" };

// The property that holds a label's key. As a symbol, it survives a copy and stays out of JSON.
export const KEY = Symbol("key");

export const TAB = crypto.randomUUID();
let keysMade = 0;

// Returns a key that no tab has used.
export const newKey = () => `${TAB}-${(keysMade += 1)}`;

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const labelsOf = (frame) => SORTS.flatMap((sort) => frame[sort].map((label) => ({ sort, label, key: label[KEY] })));

export const hasLabel = (frame, { sort, key }) => frame[sort].some((label) => label[KEY] === key);

export const named = ({ sort, label }) => (label[WORDS[sort]] ? `the ${NOUNS[sort]} “${label[WORDS[sort]]}”` : "an element");

// Returns a copy of the frame, with each label replaced by what `convert` makes of it.
export function mapLabels(frame, convert) {
  return { ...frame, ...Object.fromEntries(SORTS.map((sort) => [sort, frame[sort].map((label) => convert(label, sort))])) };
}

// Returns a copy of the frame in which each label has the key that it had in one of these versions, or a new one.
export function keyed(frame, ...versions) {
  const known = versions.filter(Boolean).flatMap(labelsOf), used = new Set();
  return mapLabels(frame, (label, sort) => {
    const was = known.find((old) => old.sort === sort && !used.has(old.key) && isSameLabel(sort, old.label, label));
    used.add(was?.key);
    return { ...label, [KEY]: was?.key ?? newKey() };
  });
}

function isSameLabel(sort, old, label) {
  if (sort === "targets" && old.id) return old.id === label.id;
  return old[WORDS[sort]] === label[WORDS[sort]] && same(old.box, label.box);
}

// Suggests a description of an element from the text on it. It `isSure` if those words are nowhere else on the frame.
export function suggestion(frame, { box, role }) {
  const isOnIt = (text) => [0, 1].every((axis) => {
    const middle = (text.box[axis] + text.box[axis + 2]) / 2;
    return box[axis] <= middle && middle <= box[axis + 2];
  });
  const inside = frame.texts.filter(isOnIt), words = inside[0]?.text.trim();
  if (!words) return { description: "", isSure: false };
  const description = `the "${words}" ${role ?? ""}`.trim(), lower = words.toLowerCase();
  const hasRival = frame.texts.some((other) => other !== inside[0] && other.text.toLowerCase().includes(lower));
  const isTaken = frame.targets.some((target) => target.description.toLowerCase().includes(`"${lower}"`));
  return { description, isSure: inside.length === 1 && !hasRival && !isTaken };
}
