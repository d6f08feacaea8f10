// Fetches the images that the page wants now, a few at a time, so that quick paging or scrolling never holds up a save.
// They are kept in memory only: the browser's own cache would keep a picture after it was blacked out.

import { fetched } from "./requests.js";
import { corpus, redraw } from "./state.js";

const RETRY_MS = 2000;

const versionOf = ({ id, image, image_stamp }) => JSON.stringify([id, image, image_stamp]);
const unreadable = new Map();

// Returns why a frame's image cannot be labelled, as far as the page knows.
export function imageFault(frame) {
  const known = corpus.faults.get(frame.id) ?? unreadable.get(versionOf(frame));
  return known ?? (frame.image_stamp === null ? `image ${frame.image} does not exist` : null);
}

class Pictures {
  #kind;
  #atOnce;
  #capacity;
  #urls = new Map();
  #loading = new Set();
  #shown = new Set();

  // `kind` is "picture" or "thumbnail".
  constructor(kind, { atOnce, capacity }) {
    [this.#kind, this.#atOnce, this.#capacity] = [kind, atOnce, capacity];
  }

  has(frame) {
    return this.#urls.has(versionOf(frame));
  }

  // Returns an address for a frame's image, which the caller then shows, or undefined if it has not come.
  show(frame) {
    const url = this.#urls.get(versionOf(frame));
    if (url) this.#shown.add(versionOf(frame));
    return url;
  }

  hasShown(frame) {
    return this.#shown.has(versionOf(frame));
  }

  // Starts on the first of these frames that it lacks. Each arrival redraws the page, which then says what it wants next.
  want(frames) {
    const wanted = new Map(frames.filter((frame) => frame.image_stamp !== null).map((frame) => [versionOf(frame), frame]));
    for (const [version, { id }] of wanted) {
      const isKnown = this.#urls.has(version) || this.#loading.has(version) || unreadable.has(version);
      if (!isKnown && this.#loading.size < this.#atOnce) this.#load(version, id);
    }
    for (const [version, url] of this.#urls) {
      if (this.#urls.size <= this.#capacity) break;
      if (wanted.has(version)) continue;
      URL.revokeObjectURL(url);
      this.#urls.delete(version);
    }
  }

  async #load(version, id) {
    this.#loading.add(version);
    try {
      this.#urls.set(version, URL.createObjectURL(await fetched(`${this.#kind}?${new URLSearchParams({ id })}`)));
    } catch (error) {
      if (error.status === 422) unreadable.set(version, error.message);
      else {
        if (!corpus.trouble) corpus.refresh();
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    this.#loading.delete(version);
    redraw();
  }
}

export const thumbnails = new Pictures("thumbnail", { atOnce: 3, capacity: 1000 });
export const gridPictures = new Pictures("picture", { atOnce: 2, capacity: 40 });
export const stagePictures = new Pictures("picture", { atOnce: 1, capacity: 8 });

export const hasBeenShown = (frame) => [thumbnails, gridPictures, stagePictures].some((pictures) => pictures.hasShown(frame));

// Tells whether the stage lacks a frame's picture, and cannot get it for now.
export const isPictureHeldUp = (frame) => corpus.trouble !== null && !stagePictures.has(frame);
