// Runs in a page that an agent acts on: notes the input that arrives, and tells whether an animation runs.

const LONGEST_PERIOD_MS = 300,
  LAST_FRAME_MS = 60,
  MOST_EVENTS = 10_000;
const TEXT_TYPES = new Set(["text", "search", "email", "url", "tel", "password", "textarea"]);
const clock = performance.now.bind(performance);
const reader = window[Symbol.for("screengauge")],
  { timesRead } = reader;
const heard = [];
const intervals = new Set(); // The quick ones that were set since the last action began.
let framedAt = -Infinity,
  actedAfterRead = -1,
  lastKey = null;
let action = {}; // What has come of the last one.

function listen(type, describe) {
  function note(event) {
    if (!event.isTrusted) return;
    if (actedAfterRead !== timesRead()) {
      intervals.clear();
      action = { typed: "" };
    }
    actedAfterRead = timesRead();
    if (type === "pointerdown") action.isPressed = true;
    if (type === "keydown" || type === "beforeinput") action.field ??= focused();
    if (type === "keydown") lastKey = event;
    // A letter that has no key comes as input alone.
    if (type === "keydown" && [...event.key].length === 1) action.typed += event.key;
    if (type === "beforeinput" && event.data !== lastKey?.key) action.typed += event.data ?? "";
    if (describe && heard.length < MOST_EVENTS) heard.push([type, ...describe(event)]);
  }
  window.addEventListener(type, note, { capture: true, passive: true });
}
for (const type of ["pointerdown", "pointerup", "dragend"])
  listen(type, (event) => [event.clientX, event.clientY, event.button]);
listen("wheel", (event) => [event.deltaX, event.deltaY, 0]);
for (const type of ["keydown", "beforeinput"]) listen(type, () => [0, 0, 0]);
listen("pointerover");

// The page may stop an event on its way, before its element has it.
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
  if (action.hasArrived === false && isIgnored()) return [];
  return events.length || !isInDoubt ? events : null;
}

/** Gives the letters that arrived, and what a text field that has had them all now holds. */
function letters() {
  const isInOneField = action.field === focused() && TEXT_TYPES.has(action.field?.type);
  return [action.typed ?? "", ...(isInOneField ? [action.field.value] : [])];
}

Object.defineProperty(window, Symbol.for("screengauge.episode"), {
  value: {
    motion,
    afterAction: () => [takeEvents(), letters(), motion()],
    /** Tells whether the page took the last key for itself, so that the browser would not act on it. */
    keptLastKey: () => Boolean(lastKey?.defaultPrevented),
    /** Tells whether the page has done nothing about a click. Selected words and a canvas may be its answer. */
    ignoredClick: () =>
      action.isPressed && isIgnored() && getSelection().isCollapsed && !document.querySelector("canvas"),
  },
});
