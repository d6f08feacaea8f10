// Keeps the frame, the view, the filter and the search in the address, so that Back, a reload and a bookmark all work.

import { clamp } from "./dom.js";
import { go } from "./navigation.js";
import { call } from "./requests.js";
import { FILTERS, listed } from "./search.js";
import { corpus, frame, note, state } from "./state.js";

// Browsers refuse a page that rewrites its address as fast as a key repeats.
const LEAST_GAP_MS = 120;

let written = null, timer = null;

export function addressOf({ at, view, filter, search }) {
  const fields = { id: at, view: view === "grid" && view, filter: filter !== "all" && filter, search };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

// Shows what the address names. A frame is named by its id, or as "#12" by its number.
export function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1)), id = fields.get("id"), ids = [...corpus.views.keys()];
  state.view = fields.get("view") === "grid" ? "grid" : "frame";
  state.filter = Object.hasOwn(FILTERS, fields.get("filter")) ? fields.get("filter") : "all";
  state.search = fields.get("search") ?? "";
  if (id !== null && !corpus.views.has(id) && state.view === "frame") note(`${id} is not in the corpus.`);
  const number = parseInt(location.hash.slice(1)), otherwise = frame()?.id ?? listed()[0]?.id ?? ids[0];
  if (corpus.views.has(id)) go(id);
  else go(number ? ids[clamp(number, 1, ids.length) - 1] : otherwise);
  forgetAddress();
}

// Makes the next write replace the address, whatever it now is.
export function forgetAddress() {
  written = null;
}

export function writeAddress() {
  if (timer !== null || (written && addressOf(written) === addressOf(state))) return;
  const { at, view, filter, search } = state;
  const isSameStep = written?.view === view && written.filter === filter && (view === "grid" || written.at === at);
  // Back from a frame leads to that frame's place in the grid.
  if (written?.view === "grid" && view === "frame") history.replaceState(null, "", addressOf({ ...written, at }));
  if (!written || isSameStep) history.replaceState(null, "", addressOf(state));
  else history.pushState(null, "", addressOf(state));
  written = { at, view, filter, search };
  timer = setTimeout(() => {
    timer = null;
    writeAddress();
  }, LEAST_GAP_MS);
}

// Takes the secret from an address that was pasted, if its server has this corpus. This tab's edits would harm another.
export async function adoptSecret(address) {
  const { pathname } = new URL(address);
  const listing = await call(`${location.origin}${pathname}revisions`).catch(() => null);
  if (listing?.key !== corpus.key) return note("That address does not lead to this corpus, so your edits still wait here.");
  history.replaceState(null, "", pathname + location.hash);
  corpus.refresh();
}
