// Runs in a page that an agent acts on: notes the input that arrives, and tells whether an animation runs.

const LONGEST_PERIOD_MS = 300,
  LAST_FRAME_MS = 60,
  MOST_EVENTS = 10_000;
const clock = performance.now.bind(performance);
let heard = null; // Null until an action is sent to this very document.
let framedAt = -Infinity;
const started = new Set(); // The quick intervals that were set since the last action.

function listen(type, describe) {
  const note = (event) => event.isTrusted && heard?.length < MOST_EVENTS && heard.push([type, ...describe(event)]);
  window.addEventListener(type, note, { capture: true, passive: true });
}
for (const type of ["pointerdown", "pointerup", "dragend"])
  listen(type, (event) => [event.clientX, event.clientY, event.button]);
listen("wheel", (event) => [event.deltaX, event.deltaY, 0]);
for (const type of ["keydown", "beforeinput"]) listen(type, () => [0, 0, 0]);

// The agent sees one tab, so what would open another opens in this one.
window.addEventListener(
  "click",
  (event) => {
    const opener = event.composedPath().find((each) => each.matches?.("a[target=_blank], form[target=_blank]"));
    if (opener) opener.target = "_top";
  },
  true,
);

const { requestAnimationFrame, setInterval, clearInterval } = window;
window.requestAnimationFrame = (callback) => {
  framedAt = clock();
  return requestAnimationFrame(callback);
};
window.setInterval = (callback, period, ...rest) => {
  const id = setInterval(callback, period, ...rest);
  if (heard && !(period > LONGEST_PERIOD_MS)) started.add(id);
  return id;
};
window.clearInterval = window.clearTimeout = (id) => {
  started.delete(Number(id));
  clearInterval(id);
};

Object.defineProperty(window, Symbol.for("screengauge.episode"), {
  value: {
    /** Gets ready for an action. */
    listen() {
      heard = [];
      started.clear();
    },
    /** Gives the input since then, or null where an inner frame or an open list may have had it instead. */
    heard: () => (heard?.length || !(window.length || document.activeElement?.matches("select")) ? heard : null),
    motion: () => (started.size ? "interval" : clock() - framedAt < LAST_FRAME_MS ? "frames" : ""),
  },
});
