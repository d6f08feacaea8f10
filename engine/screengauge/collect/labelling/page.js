import { Corpus, KEY, WORDS, inverse } from "./saving.js";
import { Typing } from "./typing.js";

const $ = (id) => document.getElementById(id);
const QUESTIONS = { targets: "Describe the target", texts: "What does it say?", elements: "Its role, if any" };
const NOUNS = { targets: "target", texts: "text", elements: "element" };

// `at` is the id of the frame that is shown, and `place` is where that was last seen in the corpus.
let at = null, place = 0, tool = "targets", chosen = null, undo = [], notes = [], hint = "";
let cursor = [0, 0], corner = null, zoom = 1, centre = [0, 0], drag = null, prompt = null, replacements = 0, pictureFailed = false;

const corpus = new Corpus({
  shown: () => at ?? addressed(),
  update,
  note: (text) => (notes = [text, ...notes.filter((other) => other !== text)]),
  replaced(id) {
    replacements += 1;
    if (id === at) undo = [];
  },
});
const typing = new Typing({
  isCommand: (key) => Object.hasOwn(KEYS, key) || Object.hasOwn(DIRECTIONS, key),
  remember: () => ({ at, tool, chosen, corner, cursor, zoom, centre, undo: [...undo], replacements }),
  keep: () => corpus.release(),
  takeBack(before) {
    corpus.dropHeld();
    closePrompt();
    if (corpus.frames.has(before.at)) {
      go(before.at);
      ({ tool, chosen, corner, cursor, zoom, centre } = before);
      undo = replacements === before.replacements ? before.undo : [];
    }
    hint = "Those keys looked like words, and no prompt was open, so they changed nothing.";
    draw();
  },
});

const addressed = () => new URLSearchParams(location.hash.slice(1)).get("id");
const ids = () => [...corpus.frames.keys()];
const frame = () => corpus.view(at);
const frames = () => ids().map((id) => corpus.view(id));
const labels = (of = frame()) => Object.keys(WORDS).flatMap((sort) => of[sort].map((label) => ({ sort, label, key: label[KEY] })));
const picked = () => labels().find(({ key }) => key === chosen?.key);
const named = ({ sort, label }) => (label[WORDS[sort]] ? `the ${NOUNS[sort]} “${label[WORDS[sort]]}”` : "an element");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const inFrame = (point) => point.map((value, axis) => clamp(Math.round(value), 0, frame().size[axis]));
const between = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[0], b[0]), Math.max(a[1], b[1])];

function send(change) {
  corpus.push({ ...change, frame: at, held: typing.active });
}

function edit(change) {
  if (!change.sort || change.add || labels().some(({ key }) => key === change.key)) undo.push(inverse(frame(), change));
  send(change);
}

// Follows the corpus. If the frame has gone, the one that took its place is shown.
function update() {
  if (corpus.loaded && !corpus.frames.has(at)) {
    if (unanswered()) corpus.refuse([{ frame: at, what: `“${$("answer").value}”` }], `${at} has been discarded`);
    closePrompt();
    if (at === null) follow();
    else go(ids()[Math.min(place, corpus.frames.size - 1)]);
  }
  if (pictureFailed && !corpus.trouble) {
    pictureFailed = false;
    $("picture").removeAttribute("href"); // It is asked for again, in case the server was down.
  }
  draw();
}

// Shows the frame that the address names, by its id or its number.
function follow() {
  const id = addressed(), number = parseInt(location.hash.slice(1)) || 1;
  if (id !== null && !corpus.frames.has(id)) notes = [`${id} is no longer in the corpus.`];
  go(corpus.frames.has(id) ? id : ids()[clamp(number, 1, corpus.frames.size) - 1]);
}

function go(id = null) {
  if (id === at) return;
  const justRead = at === null && corpus.frames.get(id)?.fault !== undefined;
  [at, chosen, corner, drag, undo, zoom] = [id, null, null, null, [], 1];
  if (id === null) return;
  cursor = inFrame((centre = frame().size.map((side) => side / 2)));
  history.replaceState(null, "", `#${new URLSearchParams({ id })}`);
  if (!justRead) corpus.refresh();
}

const turn = (by) => go(ids()[clamp(ids().indexOf(at) + by, 0, corpus.frames.size - 1)]);

function shape(tag, attributes) {
  const element = typeof tag === "string" ? document.createElementNS($("stage").namespaceURI, tag) : tag;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const rectangle = ([x, y, x2, y2]) => ({ x, y, width: x2 - x, height: y2 - y });

const unanswered = () => prompt !== null && !prompt.confirms && $("answer").value !== prompt.value;

// The one place that says "Saved": nothing is waiting to be sent, and nothing is half made.
function status() {
  const { changes, trouble, outcome } = corpus;
  if (trouble && changes.length) return [`Not saved: ${trouble}. Keep this tab open, and it will try again.`, "fault"];
  if (trouble) return [`The corpus cannot be read: ${trouble}.`, "fault"];
  if (changes.length) return ["Saving", "waiting"];
  if (outcome?.refusal) return [`Not saved: ${outcome.refusal}`, "fault"];
  if (prompt || corner || drag) return ["Editing", "waiting"];
  return [outcome?.saved ? "Saved" : "", ""];
}

function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // A screen reader would announce it again.
}

function draw() {
  const [text, style] = status();
  write("status", text);
  $("status").className = style;
  write("hint", hint);
  write("notes", notes.length ? `${notes.join("\n\n")}\n\nEsc closes this.` : "");
  if (at !== null) return drawFrame();
  if (corpus.loaded) write("name", "The corpus has no frames.");
  for (const id of ["boxes", "labels", "facts", "fault"]) $(id).replaceChildren();
  $("picture").removeAttribute("href");
}

function drawFrame() {
  const shown = frame(), { id, image, size, game, session, scene_class, exhaustive, privacy_reviewed, fault } = shown;
  const view = size.map((side) => side / zoom), address = `picture?${new URLSearchParams({ id, of: image })}`;
  if ($("picture").getAttribute("href") !== address) {
    $("picture").removeAttribute("href"); // The last picture must not stand under this one's labels.
    $("picture").setAttribute("href", address);
  }
  if (!picked()) chosen = null;
  place = ids().indexOf(id);
  centre = centre.map((value, axis) => clamp(value, view[axis] / 2, size[axis] - view[axis] / 2));
  shape($("stage"), { viewBox: [...centre.map((value, axis) => value - view[axis] / 2), ...view].join(" "), class: zoom > 1 ? "close" : "" });
  shape($("picture"), { width: size[0], height: size[1] });
  shape($("cursor"), { d: chosen ? "" : `M${cursor[0]} 0V${size[1]}M0 ${cursor[1]}H${size[0]}` });
  shape($("draft"), { ...rectangle(between(corner ?? cursor, cursor)), class: tool });
  const [shapes, items] = [[], []];
  for (const { frame: of, request } of corpus.changes) {
    if (of === id && request?.black_out) shapes.push(shape("rect", { ...rectangle(request.black_out), class: "black pending" }));
  }
  for (const { sort, label, key } of labels(shown)) {
    const style = { class: key === chosen?.key ? `${sort} chosen` : sort };
    const first = (key === chosen?.key && drag?.to) || label.box;
    for (const box of [first, ...(label.boxes ?? [])].filter(Boolean)) shapes.push(shape("rect", { ...rectangle(box), ...style }));
    if (label.polygon) shapes.push(shape("polygon", { points: label.polygon.join(" "), ...style }));
    const item = shape(document.createElement("li"), style);
    item.textContent = `${label[WORDS[sort]] ?? "element"}${label.kind ? ` (${label.kind})` : ""}${label.absent ? " (absent)" : ""}`;
    item.onpointerdown = (event) => {
      event.preventDefault();
      typing.end();
      if (!prompt) choose({ key });
      draw();
    };
    items.push(item);
  }
  $("boxes").replaceChildren(...shapes);
  $("labels").replaceChildren(...items);
  $("labels").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  $("name").textContent = `${place + 1} of ${corpus.frames.size}: ${id}`;
  const flags = [scene_class, exhaustive && "exhaustive", privacy_reviewed ? "reviewed" : "NOT REVIEWED"].filter(Boolean);
  $("facts").textContent = `${game}, ${session}\n${flags.join(" · ")}\n${(drag?.to ?? picked()?.label.box)?.join(", ") ?? cursor.join(", ")} at ${zoom}x`;
  write("fault", fault ?? "");
  for (const each of document.querySelectorAll("[data-tool]")) each.classList.toggle("active", each.dataset.tool === tool);
}

function choose(next) {
  [chosen, corner] = [next ? { key: next.key } : null, null];
  const box = picked()?.label.box;
  if (box) centre = cursor = inFrame([0, 1].map((axis) => (box[axis] + box[axis + 2]) / 2));
}

// It calls back at once on Enter, so that a quick typist's next key finds the page ready.
function ask(question, value, known, then) {
  $("question").textContent = question;
  $("answer").value = value ?? "";
  $("known").replaceChildren(...[...new Set(known)].filter(Boolean).map((name) => new Option(name, name)));
  $("prompt").hidden = false;
  $("answer").select();
  $("answer").focus();
  prompt = { then, value: $("answer").value, confirms: false, rushed: false };
}

function closePrompt() {
  [prompt, corner, $("prompt").hidden] = [null, null, true];
  $("stage").focus();
}

// A word, since a description typed at the wrong moment presses every key in it.
function confirmed(question, then) {
  ask(`${question} Type yes:`, "", [], (reply) => (reply.toLowerCase() === "yes" ? then() : (hint = "Nothing was changed.")));
  prompt.confirms = true;
}

function askWords(sort, label, then) {
  const roles = sort === "elements" ? frames().flatMap((each) => each.elements.map((element) => element.role)) : [];
  ask(QUESTIONS[sort], label[WORDS[sort]], roles, (words) => {
    if (words || sort === "elements") then({ [WORDS[sort]]: words || undefined });
    else hint = "Nothing was changed: it needs words.";
  });
}

function askName(noun, value, known, then) {
  ask(noun[0].toUpperCase() + noun.slice(1), value, known, (name, rushed) => {
    if (!name || known.some((other) => other?.toLowerCase() === name.toLowerCase())) return then(name);
    // With no pause after C or K, it may be the rest of a word such as "chest".
    if (rushed) return confirmed(`Is “${name}” a new ${noun}?`, () => then(name));
    hint = `“${name}” is a new ${noun}. U undoes it.`;
    then(name);
  });
}

function approve() {
  const { upsets } = corpus;
  confirmed("Is there nothing private on this frame, or in its labels?", () => {
    if (corpus.upsets === upsets) edit({ set: { privacy_reviewed: true }, what: "the approval" });
    else corpus.refuse([{ frame: at, what: "the approval" }], "the frame is not as it was when you pressed R; look at it again");
  });
}

function finishBox() {
  const [box, sort, key] = [between(corner, cursor), tool, Symbol()];
  if (box[0] === box[2] || box[1] === box[3]) return (corner = null);
  if (typing.end()) return;
  if (sort === "black") {
    return confirmed("Black this out for good, with the labels under it?", () => {
      undo = [];
      send({ request: { black_out: box }, what: "the black-out" });
    });
  }
  askWords(sort, {}, (words) => {
    const add = { ...words, box };
    edit({ sort, key, add, index: Infinity, what: named({ sort, label: add }) });
    chosen = { key, fresh: true };
  });
}

function moved(box, [dx, dy], sides) {
  const next = box.map((value, side) => value + (sides.includes(side) ? [dx, dy][side % 2] : 0));
  const fits = next.every((value, side) => value === box[side] || (value >= 0 && value <= frame().size[side % 2]));
  return fits && next[0] < next[2] && next[1] < next[3] ? next : box;
}

function moveTo(box) {
  const { sort, key, label } = picked();
  if (box.some((value, side) => value !== label.box[side])) edit({ sort, key, set: { box }, what: `moving ${named({ sort, label })}` });
}

function nudge(step, sides) {
  const box = picked()?.label.box;
  if (box) moveTo(moved(box, step, sides));
  else if (sides.length === 4) centre = cursor = inFrame(cursor.map((value, axis) => value + step[axis]));
}

function zoomTo(next, about = cursor) {
  next = clamp(next, 1, 32);
  [centre, zoom] = [centre.map((value, axis) => about[axis] + ((value - about[axis]) * zoom) / next), next];
}

function step(by) {
  const all = labels(), index = all.findIndex(({ key }) => key === chosen?.key);
  choose(all.at(index < 0 ? Math.min(by, 0) : (index + by) % all.length));
}

const use = (name) => () => ([tool, chosen, corner] = [name, null, null]);
const onChosen = (command) => () => chosen && command(picked());
const KEYS = {
  t: use("targets"), x: use("texts"), e: use("elements"), b: use("black"),
  " ": () => (corner ? finishBox() : ([corner, chosen] = [cursor, null])),
  escape: () => (chosen || corner ? choose(null) : (notes = [])), j: () => step(-1), l: () => step(1),
  enter: onChosen(({ sort, key, label }) => askWords(sort, label, (set) => edit({ sort, key, set, what: named({ sort, label: set }) }))),
  k: onChosen(({ sort, key, label }) => sort === "targets" && askName("kind", label.kind, frames().flatMap((each) => each.targets.map((t) => t.kind)),
    (kind) => edit({ sort, key, set: { kind: kind || undefined }, what: `the kind “${kind}”` }))),
  delete: onChosen(({ sort, key, label }) => edit({ sort, key, remove: true, what: `deleting ${named({ sort, label })}` })),
  backspace: onChosen(() => (hint = "Enter changes the label's words, and Delete deletes it.")),
  u: () => undo.length && (send(undo.pop()), (chosen = null)),
  "+": () => zoomTo(zoom * 2), "=": () => zoomTo(zoom * 2), "-": () => zoomTo(zoom / 2), 0: () => zoomTo(1),
  c: () => askName("scene class", frame().scene_class, frames().map((each) => each.scene_class),
    (name) => name && edit({ set: { scene_class: name }, what: `the scene class “${name}”` })),
  f: () => edit({ set: { exhaustive: !frame().exhaustive }, what: "whether it is exhaustive" }),
  r: () => (frame().privacy_reviewed ? edit({ set: { privacy_reviewed: false }, what: "withdrawing the approval" }) : approve()),
  q: () => confirmed("Discard this frame and its image for good?", () => send({ request: { discard: true }, what: "discarding it" })),
  n: () => turn(1), p: () => turn(-1),
  g: () => {
    const all = frames(), next = all.findIndex(({ id }) => id === at) + 1;
    const waiting = [...all.slice(next), ...all].find((each) => !each.privacy_reviewed);
    if (waiting) go(waiting.id);
    else hint = "Every frame is reviewed.";
  },
};
const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1], a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };

const MODIFIERS = ["shift", "capslock", "control", "alt", "altgraph", "meta"];
const isCharacter = (key) => [...key].length === 1;

// Both of these say whether the page took the key, so that the browser should not.
function promptKey(key) {
  if (key === "enter" || key === "escape") {
    const { then, rushed } = prompt, text = $("answer").value.trim();
    if (typing.end()) return true;
    closePrompt();
    if (key === "enter") then(text, rushed);
    return true;
  }
  $("answer").focus();
  if (!typing.active || !isCharacter(key)) return false;
  // The letter that opened this prompt may have been part of a word.
  prompt.rushed = true;
  typing.prolong();
  const reply = $("answer").value.toLowerCase() + key;
  if (prompt.confirms && !["yes", "no"].some((word) => word.startsWith(reply.trim()))) typing.reject();
  return typing.words;
}

function commandKey(key, further) {
  if (isCharacter(key)) {
    if (!typing.press(key)) return true;
  } else if (typing.words && key !== "enter" && key !== "escape") {
    typing.prolong(); // Backspace, Delete and the arrows were meant for the words.
    return true;
  } else if (typing.end()) return true;
  hint = "";
  if (Object.hasOwn(DIRECTIONS, key)) {
    nudge(DIRECTIONS[key].map((unit) => unit * (further ? Math.max(32 / zoom, 4) : 1)), isCharacter(key) ? [2, 3] : [0, 1, 2, 3]);
  } else if (Object.hasOwn(KEYS, key)) KEYS[key]();
  else return false;
  return true;
}

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || MODIFIERS.includes(key) || at === null || drag) return;
  // Backspace straight after a letter corrects it, so that letter was no command.
  if (key === "backspace" && typing.active && !prompt) typing.reject();
  if ((key === "enter" && event.repeat) || (prompt ? promptKey(key) : commandKey(key, event.shiftKey))) event.preventDefault();
  draw();
};

function pointed(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("stage").getScreenCTM().inverse());
  return inFrame([x, y]);
}

// On a box that was picked, a drag moves the edges that it starts on, or else the whole box. Elsewhere it draws,
// as it does on a box that was just drawn, since its neighbour often shares an edge with it.
$("stage").onpointerdown = (event) => {
  if (event.button || at === null) return;
  typing.end();
  if (prompt) return;
  $("stage").setPointerCapture(event.pointerId);
  [cursor, hint] = [pointed(event), ""];
  const box = !chosen?.fresh && picked()?.label.box, reach = 6 / $("stage").getScreenCTM().a;
  if (box && [0, 1].every((axis) => box[axis] - reach <= cursor[axis] && cursor[axis] <= box[axis + 2] + reach)) {
    const edges = [0, 1, 2, 3].filter((side) => Math.abs(box[side] - cursor[side % 2]) <= reach);
    drag = { box, from: cursor, sides: edges.length ? edges : [0, 1, 2, 3] };
  } else [drag, corner, chosen] = [{}, cursor, null];
  draw();
};
$("stage").onpointermove = (event) => {
  if (prompt || at === null || (chosen && !drag)) return;
  cursor = pointed(event);
  if (drag?.box) drag.to = moved(drag.box, cursor.map((value, axis) => value - drag.from[axis]), drag.sides);
  draw();
};
$("stage").onpointerup = () => {
  if (drag?.box) {
    if (drag.to && chosen) moveTo(drag.to);
  } else if (drag && corner && corner.every((value, axis) => Math.abs(value - cursor[axis]) < 2)) {
    const area = ({ label: { box } }) => (box[2] - box[0]) * (box[3] - box[1]);
    const under = labels().filter(({ label: { box } }) => box && [0, 1].every((axis) => box[axis] <= cursor[axis] && cursor[axis] <= box[axis + 2]));
    [chosen, corner] = [under.sort((a, b) => area(a) - area(b))[0] ?? null, null];
  } else if (drag && corner) finishBox();
  drag = null;
  draw();
};
$("stage").onpointercancel = () => {
  [drag, corner] = [null, prompt && corner];
  draw();
};
$("stage").onwheel = (event) => {
  event.preventDefault();
  if (at !== null) zoomTo(event.deltaY < 0 ? zoom * 2 : zoom / 2, pointed(event));
  draw();
};
$("picture").onerror = () => {
  [hint, pictureFailed] = ["This frame's image cannot be read.", true];
  draw();
};
// A server that was started again has a new secret, which this tab needs to save what it holds.
document.onpaste = (event) => {
  const address = event.clipboardData.getData("text").trim();
  if (!corpus.trouble || !address.startsWith(`${location.origin}/`)) return;
  event.preventDefault();
  history.replaceState(null, "", new URL(address).pathname + location.hash);
  corpus.refresh();
};
window.onhashchange = () => {
  typing.end();
  if (!prompt && corpus.loaded) follow();
  draw();
};
// While the page is left alone, another page or command may change the corpus.
window.onblur = () => {
  if (corpus.outcome?.saved) corpus.outcome = null;
  window.onfocus = () => corpus.refresh();
  draw();
};
window.onbeforeunload = (event) => {
  typing.end();
  if (corpus.changes.length || unanswered()) event.preventDefault();
};

$("stage").focus();
corpus.refresh();
