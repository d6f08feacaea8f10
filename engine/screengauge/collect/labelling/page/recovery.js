// Keeps unsaved changes in the browser's storage, so that they outlive a reload, a closed tab or a crash.
// Each tab has an entry, and holds a lock of that name while it lives. The next page to open takes the entries that are free.

import { applied, isReview } from "./changes.js";
import { counted } from "./dom.js";
import { KEY, TAB, keyed, labelsOf, mapLabels } from "./labels.js";
import { parseJson } from "./requests.js";
import { corpus, note } from "./state.js";

// A page that is being reloaded may take a moment to let go of its lock.
const LOCK_WAIT_MS = 3000;

const entryName = (tab) => `unsaved:${corpus.key}:${tab}`;

// Returns a frame that changes were made on, in a form for JSON. Reviews need no labels, and may be of thousands of frames.
function packed(frame, changes) {
  if (!changes.every(isReview)) return mapLabels(frame, (label) => [label[KEY], label]);
  return { id: frame.id, revision: frame.revision, targets: [], texts: [], elements: [] };
}

const unpacked = (frame) => mapLabels(frame, ([key, label]) => ({ ...label, [KEY]: key }));

// Stores the changes that are waiting.
export function storeUnsaved() {
  const changes = corpus.changes.filter((change) => !change.held);
  const versions = [...Map.groupBy(changes, (change) => change.frame)].map(([id, own]) => packed(corpus.frames.get(id), own));
  try {
    if (changes.length) localStorage.setItem(entryName(TAB), JSON.stringify({ changes, versions }));
    else localStorage.removeItem(entryName(TAB));
  } catch {
    // Storage is full or forbidden. The changes still wait in this tab, which warns before it closes.
  }
}

// Maps the keys that labels had on the old page to those that they have on this one.
function keyMap(versions, changes) {
  const keys = new Map();
  for (const was of versions.filter(({ id }) => corpus.frames.has(id))) {
    const now = corpus.frames.get(was.id), edited = changes.filter((change) => change.frame === was.id).reduce(applied, was);
    const current = labelsOf(now);
    labelsOf(keyed(now, was, edited)).forEach(({ key }, index) => keys.set(key, current[index].key));
  }
  return (key) => keys.get(key) ?? key;
}

function recover(name) {
  const text = localStorage.getItem(name);
  if (text === null) return;
  const { changes, versions: stored } = parseJson(text), versions = stored.map(unpacked), renamed = keyMap(versions, changes);
  note(`Recovered ${counted(new Set(changes.map((change) => change.group)).size, "unsaved edit")} from a page that was closed or reloaded.`);
  corpus.adopt(
    changes.map((change) => ({ ...change, key: renamed(change.key) })),
    versions.map((was) => mapLabels(was, (label) => ({ ...label, [KEY]: renamed(label[KEY]) }))),
  );
  localStorage.removeItem(name);
  storeUnsaved();
}

// Claims this tab's entry, and recovers those of tabs that have gone.
export async function startRecovery() {
  const forever = new Promise(() => {});
  const recoverAll = async () => Promise.all(Object.keys(localStorage)
    .filter((name) => name.startsWith(entryName("")) && name !== entryName(TAB))
    .map((name) => navigator.locks.request(name, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, () => recover(name))));
  // A lock that never comes is a living tab's, and a browser that forbids storage has nothing to recover.
  await Promise.allSettled([navigator.locks.request(entryName(TAB), () => forever), recoverAll()]);
}
