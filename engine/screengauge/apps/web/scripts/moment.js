// Watches a page from before its own scripts run, tells when it is quiet, and holds it still for a picture.

const { setTimeout: realTimeout, clearTimeout: realClear, setInterval: realInterval } = window;
const realFrame = window.requestAnimationFrame.bind(window);
const now = performance.now.bind(performance);
const POLL_MS = 16,
  QUIET_MS = 30,
  LONGEST_STIR_MS = 1200,
  LONGEST_TRANSITION_MS = 1500,
  LONGEST_CHAIN = 2,
  RESTLESS_CHANGES = 10;

const shadows = new WeakMap(),
  listening = new WeakSet(),
  passwords = new WeakSet(),
  restless = new WeakSet(); // What was seen to change without end, such as a spinner, and is not waited for again.
const timers = new Map(); // By id, the delay of each timeout that may be about to change the page.
let changes = 0,
  changedAt = 0,
  chain = 0,
  held = null,
  stirs = null, // During a wait, how often each node has changed.
  undo = [];

const observer = new MutationObserver(noteChanges);

// A field that shows its password on request is still a password field.
const typeObserver = new MutationObserver((records) => {
  for (const { target, oldValue } of records)
    if (oldValue?.toLowerCase() === "password") passwords.add(target);
});

function noteChanges(records) {
  if (records.length) changes++;
  for (const target of new Set(records.map((record) => record.target))) {
    if (!restless.has(target)) changedAt = now();
    stirs?.set(target, (stirs.get(target) ?? 0) + 1);
  }
}

function observe(root) {
  observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  typeObserver.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
}

function addShadow(root) {
  shadows.set(root.host, root);
  observe(root);
  return root;
}

observe(document);
const { attachShadow } = Element.prototype,
  { addEventListener } = EventTarget.prototype;
Element.prototype.attachShadow = function (options) {
  return addShadow(attachShadow.call(this, options));
};
EventTarget.prototype.addEventListener = function (type, ...rest) {
  if (type === "click" && this instanceof Element) listening.add(this);
  return addEventListener.call(this ?? window, type, ...rest);
};

// A callback that falls due while the page is held runs when it is let go.
const postponable =
  (callback) =>
  (...given) =>
    held ? held.push(() => callback(...given)) : callback(...given);
window.requestAnimationFrame = (callback) => realFrame(postponable(callback));
window.setInterval = (callback, ...rest) =>
  realInterval(typeof callback === "function" ? postponable(callback.bind(window)) : callback, ...rest);
window.setTimeout = (callback, delay, ...rest) => {
  if (typeof callback !== "function") return realTimeout(callback, delay);
  const depth = chain + 1;
  const run = (...given) => {
    if (!timers.delete(id)) return;
    chain = depth;
    try {
      callback.apply(window, given);
    } finally {
      chain = 0;
    }
  };
  const id = realTimeout(postponable(run), delay, ...rest);
  timers.set(id, depth <= LONGEST_CHAIN ? Number(delay) || 0 : Infinity); // A longer chain is a clock.
  return id;
};
window.clearTimeout = window.clearInterval = (id) => {
  timers.delete(Number(id));
  realClear(id);
};

/** Waits until nothing has changed for a moment, and no timeout of up to `patienceMs` is pending. */
async function quiet(patienceMs) {
  const started = now(),
    counts = (stirs = new Map());
  const isStirring = () =>
    now() - changedAt < QUIET_MS ||
    document.fonts.status === "loading" ||
    [...timers.values()].some((ms) => ms <= patienceMs);
  do {
    await new Promise((resolve) => realTimeout(resolve, POLL_MS));
    finishTransitions(document);
  } while (isStirring() && now() - started < LONGEST_STIR_MS);
  for (const [node, count] of isStirring() ? counts : []) if (count >= RESTLESS_CHANGES) restless.add(node);
  stirs = null;
  return document.readyState;
}

function finishTransitions(root) {
  for (const animation of root.getAnimations()) {
    const isTimed =
      animation.playState === "running" && animation.playbackRate && animation.timeline === document.timeline;
    if (isTimed && animation.effect?.getComputedTiming().endTime <= LONGEST_TRANSITION_MS) {
      animation.finish();
      changedAt = now(); // The page may do more when it hears of the end.
    }
  }
}

function hold() {
  letGo();
  held = [];
  holdAnimations(document);
}

function holdAnimations(root) {
  finishTransitions(root);
  for (const animation of root.getAnimations().filter((each) => each.playState === "running")) {
    const time = animation.currentTime;
    animation.pause();
    if (typeof time === "number") animation.currentTime = time; // Or it would stop only at the next frame.
    undo.push(() => animation.play());
  }
}

/** Sets a style until the page is let go. */
function restyle(element, property, value) {
  const before = element.getAttribute("style");
  element.style.setProperty(property, value, "important");
  undo.push(() => {
    element.style.cssText = before ?? "";
    if (before === null) element.removeAttribute("style");
  });
}

function letGo() {
  noteChanges(observer.takeRecords());
  for (const step of undo.splice(0).reverse()) step();
  observer.takeRecords();
  for (const callback of held ?? []) realTimeout(callback);
  held = null;
}
