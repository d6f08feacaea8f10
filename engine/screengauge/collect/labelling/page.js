"use strict";
const $ = (id) => document.getElementById(id);
const WORDS = { targets: "description", texts: "text", elements: "role" };
const QUESTIONS = { targets: "Describe the target", texts: "What does it say?", elements: "Its role, if any" };
const FIELDS = ["scene_class", "targets", "texts", "elements", "exhaustive", "privacy_reviewed"];

let frames = [], place = 0, tool = "targets", chosen = null, undo = [];
let cursor = [0, 0], corner = null, zoom = 1, centre = [0, 0], drag = null, answering = null;
// Saves go one at a time, since each must name the revision that the last one made.
let saving = Promise.resolve(), unsaved = 0, epoch = 0;

const frame = () => frames[place];
const labels = () => Object.keys(WORDS).flatMap((sort) => frame()[sort].map((label) => ({ sort, label })));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const inFrame = (point) => point.map((value, axis) => clamp(Math.round(value), 0, frame().size[axis]));
const between = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[0], b[0]), Math.max(a[1], b[1])];
const editable = (of) => structuredClone(Object.fromEntries(FIELDS.map((field) => [field, of[field]])));

function status(text, fault = false) {
  $("status").textContent = text;
  $("status").className = fault ? "fault" : "";
}

async function call(address, body) {
  const response = await fetch(address, body && { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function send(target, change, then) {
  const began = epoch;
  unsaved += 1;
  status("Saving");
  saving = saving.then(async () => {
    try {
      if (began !== epoch) return;
      const saved = await call("frames", { id: target.id, revision: target.revision, ...change() });
      target.revision = saved.revision;
      await then(saved);
      if (unsaved === 1) status("Saved");
    } catch (error) {
      epoch += 1;
      status(`Not saved: ${error.message}`, true);
      await load().catch(() => {});
    } finally {
      unsaved -= 1;
    }
  });
}

function save() {
  const target = frame();
  let sent;
  const change = () => ((sent = [...target.targets]), { fields: editable(target) });
  send(target, change, (saved) => sent.forEach((label, i) => (label.id = saved.targets[i].id)));
  draw();
}

function edit(change) {
  undo.push(editable(frame()));
  change();
  save();
}

async function load() {
  frames = await call("frames");
  if (!frames.length) throw new Error("The corpus has no frames.");
  go(place);
}

function go(to) {
  place = clamp(to, 0, frames.length - 1);
  [chosen, corner, undo, zoom] = [null, null, [], 1];
  cursor = inFrame((centre = frame().size.map((side) => side / 2)));
  $("picture").removeAttribute("href"); // The last frame's picture must not stand under this one's labels.
  $("picture").setAttribute("href", `picture?${new URLSearchParams({ id: frame().id, of: frame().image })}`);
  location.replace(`#${place + 1}`);
  draw();
}

function shape(tag, attributes) {
  const element = typeof tag === "string" ? document.createElementNS($("stage").namespaceURI, tag) : tag;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const rectangle = ([x, y, x2, y2]) => ({ x, y, width: x2 - x, height: y2 - y });

function draw() {
  const { id, size, game, session, scene_class, exhaustive, privacy_reviewed } = frame();
  const view = size.map((side) => side / zoom);
  centre = centre.map((value, axis) => clamp(value, view[axis] / 2, size[axis] - view[axis] / 2));
  shape($("stage"), { viewBox: [...centre.map((value, axis) => value - view[axis] / 2), ...view].join(" "), class: zoom > 1 ? "close" : "" });
  shape($("picture"), { width: size[0], height: size[1] });
  shape($("cursor"), { d: chosen ? "" : `M${cursor[0]} 0V${size[1]}M0 ${cursor[1]}H${size[0]}` });
  shape($("draft"), { ...rectangle(between(corner ?? cursor, cursor)), class: tool });
  const [shapes, items] = [[], []];
  for (const { sort, label } of labels()) {
    const style = { class: label === chosen?.label ? `${sort} chosen` : sort };
    for (const box of [label.box, ...(label.boxes ?? [])].filter(Boolean)) shapes.push(shape("rect", { ...rectangle(box), ...style }));
    if (label.polygon) shapes.push(shape("polygon", { points: label.polygon.join(" "), ...style }));
    const item = shape(document.createElement("li"), style);
    item.textContent = `${label[WORDS[sort]] ?? "element"}${label.kind ? ` (${label.kind})` : ""}${label.absent ? " (absent)" : ""}`;
    item.onclick = () => answering || (choose({ sort, label }), $("stage").focus());
    items.push(item);
  }
  $("boxes").replaceChildren(...shapes);
  $("labels").replaceChildren(...items);
  $("labels").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  $("name").textContent = `${place + 1} of ${frames.length}: ${id}`;
  const flags = [scene_class, exhaustive && "exhaustive", privacy_reviewed ? "reviewed" : "NOT REVIEWED"].filter(Boolean);
  $("facts").textContent = `${game}, ${session}\n${flags.join(" · ")}\n${chosen?.label.box?.join(", ") ?? cursor.join(", ")} at ${zoom}x`;
  for (const each of document.querySelectorAll("[data-tool]")) each.classList.toggle("active", each.dataset.tool === tool);
}

function choose(next) {
  [chosen, corner] = [next ?? null, null];
  if (chosen?.label.box) centre = cursor = inFrame([0, 1].map((axis) => (chosen.label.box[axis] + chosen.label.box[axis + 2]) / 2));
  draw();
}

// It calls back at once on Enter, so that a quick typist's next key finds the page ready.
function ask(question, value, known, then) {
  $("question").textContent = question;
  $("answer").value = value ?? "";
  $("known").replaceChildren(...[...new Set(known)].filter(Boolean).map((name) => new Option(name, name)));
  $("prompt").hidden = false;
  $("answer").select();
  $("answer").focus();
  answering = then;
}

function answer(text) {
  const then = answering;
  [answering, corner, $("prompt").hidden] = [null, null, true];
  $("stage").focus();
  if (text !== null) then(text.trim());
  draw();
}

function askWords(sort, label, then) {
  const roles = sort === "elements" ? frames.flatMap((each) => each.elements.map((element) => element.role)) : [];
  ask(QUESTIONS[sort], label[WORDS[sort]], roles, (words) => {
    if (!words && sort !== "elements") return status("Nothing was changed: it needs words.", true);
    edit(() => ((label[WORDS[sort]] = words || undefined), then?.()));
  });
}

function finishBox() {
  const [box, target, sort] = [between(corner, cursor), frame(), tool];
  if (box[0] === box[2] || box[1] === box[3]) return (corner = null);
  if (sort !== "black") {
    const label = { box };
    return askWords(sort, label, () => (target[sort].push(label), (chosen = { sort, label, fresh: true })));
  }
  confirmed("Black this out for good, with the labels under it?", () =>
    send(target, () => ({ black_out: box }), (saved) => (Object.assign(target, saved), target === frame() && go(place))));
}

// A word, since a description typed at the wrong moment presses every key in it.
function confirmed(question, then) {
  ask(`${question} Type yes:`, "", [], (reply) => (reply.toLowerCase() === "yes" ? then() : status("Nothing was changed.", true)));
}

function moved(box, [dx, dy], sides) {
  const next = box.map((value, side) => value + (sides.includes(side) ? [dx, dy][side % 2] : 0));
  const fits = next.every((value, side) => value === box[side] || (value >= 0 && value <= frame().size[side % 2]));
  return fits && next[0] < next[2] && next[1] < next[3] ? next : box;
}

function nudge(step, sides) {
  if (chosen?.label.box) return edit(() => (chosen.label.box = moved(chosen.label.box, step, sides)));
  if (sides.length === 4) centre = cursor = inFrame(cursor.map((value, axis) => value + step[axis]));
}

function zoomTo(next, about = cursor) {
  next = clamp(next, 1, 32);
  [centre, zoom] = [centre.map((value, axis) => about[axis] + ((value - about[axis]) * zoom) / next), next];
}

function step(by) {
  const all = labels(), at = all.findIndex((each) => each.label === chosen?.label);
  choose(all.at(at < 0 ? Math.min(by, 0) : (at + by) % all.length));
}

const use = (name) => () => ([tool, chosen, corner] = [name, null, null]);
const KEYS = {
  t: use("targets"), x: use("texts"), e: use("elements"), b: use("black"),
  " ": () => (corner ? finishBox() : ([corner, chosen] = [cursor, null])),
  escape: () => choose(null), j: () => step(-1), l: () => step(1),
  enter: () => chosen && askWords(chosen.sort, chosen.label),
  k: () => chosen?.sort === "targets" && ask("Its kind", chosen.label.kind, frames.flatMap((each) => each.targets.map((t) => t.kind)),
    (kind) => edit(() => (chosen.label.kind = kind || undefined))),
  delete: () => chosen && edit(() => ((frame()[chosen.sort] = frame()[chosen.sort].filter((each) => each !== chosen.label)), (chosen = null))),
  backspace: () => KEYS.delete(),
  u: () => undo.length && (Object.assign(frame(), undo.pop()), (chosen = null), save()),
  "+": () => zoomTo(zoom * 2), "=": () => zoomTo(zoom * 2), "-": () => zoomTo(zoom / 2), 0: () => zoomTo(1),
  c: () => ask("Scene class", frame().scene_class, frames.map((each) => each.scene_class), (name) => name && edit(() => (frame().scene_class = name))),
  f: () => edit(() => (frame().exhaustive = !frame().exhaustive)),
  r: () => frame().privacy_reviewed
    ? edit(() => (frame().privacy_reviewed = false))
    : confirmed("Is there nothing private on this frame?", () => edit(() => (frame().privacy_reviewed = true))),
  q: () => confirmed("Discard this frame and its image for good?", () => send(frame(), () => ({ discard: true }), load)),
  n: () => go(place + 1), p: () => go(place - 1),
  g: () => {
    const waiting = [...frames.keys()].filter((i) => !frames[i].privacy_reviewed);
    waiting.length ? go(waiting.find((i) => i > place) ?? waiting[0]) : status("Every frame is reviewed.");
  },
};
const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1], a: [-1, 0], d: [1, 0], w: [0, -1], s: [0, 1] };

document.onkeydown = (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !frames.length) return;
  if (answering) {
    if (key !== "enter" && key !== "escape") return;
    answer(key === "enter" ? $("answer").value : null);
  } else if (Object.hasOwn(DIRECTIONS, key)) {
    nudge(DIRECTIONS[key].map((unit) => unit * (event.shiftKey ? Math.max(32 / zoom, 4) : 1)), key.length > 1 ? [0, 1, 2, 3] : [2, 3]);
  } else if (Object.hasOwn(KEYS, key)) {
    KEYS[key]();
  } else return;
  event.preventDefault();
  draw();
};

function pointed(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("stage").getScreenCTM().inverse());
  return inFrame([x, y]);
}

// On a box that was picked, a drag moves the edges that it starts on, or else the whole box. Elsewhere it draws,
// as it does on a box that was just drawn, since its neighbour often shares an edge with it.
$("stage").onpointerdown = (event) => {
  if (answering || event.button || !frames.length) return;
  $("stage").setPointerCapture(event.pointerId);
  cursor = pointed(event);
  const box = !chosen?.fresh && chosen?.label.box, reach = 6 / $("stage").getScreenCTM().a;
  if (box && [0, 1].every((axis) => box[axis] - reach <= cursor[axis] && cursor[axis] <= box[axis + 2] + reach)) {
    const edges = [0, 1, 2, 3].filter((side) => Math.abs(box[side] - cursor[side % 2]) <= reach);
    drag = { box, from: cursor, sides: edges.length ? edges : [0, 1, 2, 3], before: editable(frame()) };
  } else [drag, corner, chosen] = [{}, cursor, null];
  draw();
};
$("stage").onpointermove = (event) => {
  if (answering || !frames.length || (chosen && !drag)) return;
  cursor = pointed(event);
  if (drag?.box) chosen.label.box = moved(drag.box, cursor.map((value, axis) => value - drag.from[axis]), drag.sides);
  draw();
};
$("stage").onpointerup = () => {
  if (drag?.box) {
    undo.push(drag.before);
    save();
  } else if (drag && corner && corner.every((value, axis) => Math.abs(value - cursor[axis]) < 2)) {
    const area = ({ label: { box } }) => (box[2] - box[0]) * (box[3] - box[1]);
    const under = labels().filter(({ label: { box } }) => box && [0, 1].every((axis) => box[axis] <= cursor[axis] && cursor[axis] <= box[axis + 2]));
    [chosen, corner] = [under.sort((a, b) => area(a) - area(b))[0] ?? null, null];
  } else if (drag && corner) finishBox();
  drag = null;
  draw();
};
$("stage").onwheel = (event) => {
  event.preventDefault();
  zoomTo(event.deltaY < 0 ? zoom * 2 : zoom / 2, pointed(event));
  draw();
};
$("picture").onerror = () => status("This frame's image cannot be read.", true);
window.onbeforeunload = (event) => (unsaved ? event.preventDefault() : undefined);

place = (Number(location.hash.slice(1)) || 1) - 1;
$("stage").focus();
load().catch((error) => status(error.message, true));
