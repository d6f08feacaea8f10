// Runs in a page that an agent acts on: notes the input that arrives, and tells whether an animation runs.

const LONGEST_PERIOD_MS = 300,
  LAST_FRAME_MS = 60,
  MOST_EVENTS = 10_000;
const TEXT_TYPES = new Set(["text", "search", "email", "url", "tel", "password", "textarea"]);
const clock = performance.now.bind(performance);
let heard = null; // Null until an action is sent to this very document.
let action = {}; // What has come of the last one.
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

// The page may stop an event on its way, before its element has it.
const reader = window[Symbol.for("screengauge")];
for (const type of ["click", "keydown"])
  window.addEventListener(
    type,
    (event) => {
      if (!event.isTrusted) return;
      const onArrival = (same) => same === event && (action.hasArrived = true);
      action.hasArrived ??= false;
      reader.addEventListener.call(event.composedPath()[0], type, onArrival, { capture: true, once: true });
    },
    true,
  );

// What the page does once it is pressed is its answer. What it does for a hover is not.
for (const type of ["pointerdown", "keydown"])
  window.addEventListener(type, () => (action.changes ??= reader.changes()), true);
for (const type of ["input", "toggle", "submit", "invalid", "scroll", "hashchange"])
  window.addEventListener(type, () => (action.isAnswered = true), true);
window.addEventListener(
  "focusin",
  (event) => (action.isAnswered ||= event.composedPath()[0].matches?.(":read-write, select")),
  true,
);
const isIgnored = () => action.changes === reader.changes() && !action.isAnswered;

function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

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
      action = { field: focused() };
      started.clear();
    },
    /** Gives the input since then, or null where an inner frame or an open list may have had it instead. */
    heard() {
      if (action.hasArrived === false && isIgnored()) return [];
      return heard?.length || !(window.length || document.activeElement?.matches("select")) ? heard : null;
    },
    /** Tells whether the page has done nothing about a click, which leaves no words selected either. */
    ignoredClick: () => heard?.[0]?.[0] === "pointerdown" && isIgnored() && getSelection().isCollapsed,
    /** Gives what the text field that has had the focus all along now holds, or null if there is none. */
    entry: () => (action.field === focused() && TEXT_TYPES.has(action.field?.type) ? action.field.value : null),
    motion: () => (started.size ? "interval" : clock() - framedAt < LAST_FRAME_MS ? "frames" : ""),
  },
});
