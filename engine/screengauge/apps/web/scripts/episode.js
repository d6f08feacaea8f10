// Runs in a page that an agent acts on: notes the input that arrives, and tells whether an animation runs.

const LONGEST_PERIOD_MS = 300,
  LAST_FRAME_MS = 60,
  MOST_EVENTS = 10_000;
const clock = performance.now.bind(performance);
const { timesRead } = window[Symbol.for("screengauge")];
const heard = [];
const intervals = new Set(); // The quick ones that were set since the last action began.
let framedAt = -Infinity,
  actedAfterRead = -1,
  lastKey = null;

function listen(type, describe) {
  function note(event) {
    if (!event.isTrusted) return;
    if (actedAfterRead !== timesRead()) intervals.clear();
    actedAfterRead = timesRead();
    if (type === "keydown") lastKey = event;
    if (describe && heard.length < MOST_EVENTS) heard.push([type, ...describe(event)]);
  }
  window.addEventListener(type, note, { capture: true, passive: true });
}
for (const type of ["pointerdown", "pointerup", "dragend"])
  listen(type, (event) => [event.clientX, event.clientY, event.button]);
listen("wheel", (event) => [event.deltaX, event.deltaY, 0]);
for (const type of ["keydown", "beforeinput"]) listen(type, () => [0, 0, 0]);
listen("pointerover");

const { requestAnimationFrame, setInterval, clearInterval } = window;
window.requestAnimationFrame = (callback) => {
  framedAt = clock();
  return requestAnimationFrame(callback);
};
window.setInterval = (callback, period, ...rest) => {
  const id = setInterval(callback, period, ...rest);
  if (!(period > LONGEST_PERIOD_MS)) intervals.add(id);
  return id;
};
window.clearInterval = window.clearTimeout = (id) => {
  intervals.delete(Number(id));
  clearInterval(id);
};

/** Says what a script may be animating with: "interval", "frames" or "". */
function motion() {
  if (intervals.size && actedAfterRead === timesRead()) return "interval";
  return clock() - framedAt < LAST_FRAME_MS ? "frames" : "";
}

/** Gives the input since the last call, or null where an earlier page, an inner frame or a list may have had it. */
function takeEvents() {
  const events = heard.splice(0),
    isInDoubt = !timesRead() || window.length || document.activeElement?.matches("select");
  return events.length || !isInDoubt ? events : null;
}

Object.defineProperty(window, Symbol.for("screengauge.episode"), {
  value: {
    motion,
    afterAction: () => [takeEvents(), motion()],
    /** Tells whether the page took the last key for itself, so that the browser would not act on it. */
    keptLastKey: () => Boolean(lastKey?.defaultPrevented),
  },
});
