// The frames as they are on disk, and the changes that are on their way there.
// The page shows the first with the second applied, so no answer from the server can overwrite an edit.
//
// A change has its `frame`'s id, says `what` it is, and is one of:
//   { set }                      new values for fields of the frame
//   { sort, key, set }           the same for a label
//   { sort, key, add, index }    a new label
//   { sort, key, remove }
//   { request }                  a black-out or a discard, which only the server can make
// One that is `held` is shown, and is not sent yet.

export const WORDS = { targets: "description", texts: "text", elements: "role" };
// A label's identity on this page. As a symbol, it survives a copy and stays out of JSON.
export const KEY = Symbol("key");
const RETRY_MS = 2000;

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function applied(frame, { sort, key, set, add, index, remove }) {
  if (!sort) return { ...frame, ...set };
  const labels = frame[sort];
  if (remove) return { ...frame, [sort]: labels.filter((label) => label[KEY] !== key) };
  if (set) return { ...frame, [sort]: labels.map((label) => (label[KEY] === key ? { ...label, ...set } : label)) };
  if (labels.some((label) => label[KEY] === key)) return frame;
  return { ...frame, [sort]: labels.toSpliced(index, 0, { ...add, [KEY]: key }) };
}

// The change that takes `change` back, on the frame as it was before.
export function inverse(frame, { sort, key, set, add, what }) {
  const index = sort ? frame[sort].findIndex((label) => label[KEY] === key) : null;
  const owner = sort ? frame[sort][index] : frame, about = { sort, key, what: `undoing ${what}` };
  if (set) return { ...about, set: Object.fromEntries(Object.keys(set).map((field) => [field, owner[field]])) };
  return add ? { ...about, remove: true } : { ...about, add: owner, index };
}

// Gives each label from the server the key of the label that it was on this page.
function keyed(frame, ...versions) {
  for (const [sort, words] of Object.entries(WORDS)) {
    let known = versions.flatMap((version) => version?.[sort] ?? []);
    for (const label of frame[sort]) {
      const was = known.find((old) => (old.id && sort === "targets" ? old.id === label.id : old[words] === label[words] && same(old.box, label.box)));
      label[KEY] = was?.[KEY] ?? Symbol();
      known = known.filter((old) => old[KEY] !== label[KEY]);
    }
  }
  return frame;
}

// A failure has the server's `status`, where it answered.
async function call(address, body) {
  let response, text;
  try {
    response = await fetch(address, body && { method: "POST", body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Error(`the server does not answer. If it has stopped, start it again with --port ${location.port}`);
  }
  if (response.status === 403) throw new Error("the server was started again. Copy the address that it printed, and paste it on this page");
  if (!response.ok) throw Object.assign(new Error(text), { status: response.status });
  // A long integer in a field of the user's own must go back as it came.
  return JSON.parse(text, (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value));
}

export class Corpus {
  frames = new Map();
  changes = [];
  loaded = false;
  trouble = null; // Why the changes are waiting.
  outcome = null; // Of the last change: { saved: true }, or { refusal }.
  upsets = 0; // How often the frame that is shown has turned out to differ from what was on the screen.
  #stale = false;
  #busy = false;
  #retry = null;
  #page;

  // The page gives the id that is `shown`, and hears of an `update`, a `note`, and a frame `replaced` by more than its edits.
  constructor(page) {
    this.#page = page;
  }

  view(id) {
    return this.changes.filter((change) => change.frame === id).reduce(applied, this.frames.get(id));
  }

  push(change) {
    this.changes.push(change);
    this.#work();
  }

  release() {
    for (const change of this.changes) change.held = false;
    this.#work();
  }

  dropHeld() {
    this.changes = this.changes.filter((change) => !change.held);
  }

  refresh() {
    this.#stale = true;
    this.#work();
  }

  // A waiting approval goes too, since it may rest on a black-out or a deletion that has not happened.
  refuse(refused, refusal) {
    const [{ frame }] = refused;
    const changes = [...refused, ...this.changes.filter((change) => change.frame === frame && change.set?.privacy_reviewed)];
    if (frame === this.#page.shown()) this.upsets += 1;
    this.changes = this.changes.filter((change) => !changes.includes(change));
    this.outcome = { refusal };
    this.#page.note(`Not saved, on ${frame}: ${[...new Set(changes.map((change) => change.what))].join("; ")}.`);
  }

  // One request at a time, since each must name the revision that the last one made.
  async #work() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    const ready = () => this.changes.length && !this.changes[0].held;
    try {
      while (ready() || this.#stale) {
        await (ready() ? this.#send() : this.#read());
        this.trouble = null;
        this.#page.update();
      }
    } catch (error) {
      [this.trouble, this.#stale] = [error.message, true];
      this.#retry = setTimeout(() => this.#work(), RETRY_MS);
    }
    this.#busy = false;
    this.#page.update();
  }

  // The first change, with the moves of the same box that follow it.
  #batch() {
    const [first] = this.changes;
    const end = this.changes.findIndex((change) => change.held || !change.set?.box || change.key !== first.key);
    return this.changes.slice(0, end < 0 ? undefined : Math.max(end, 1));
  }

  async #send() {
    const batch = this.#batch(), [{ frame: id, sort, key, set, request }] = batch;
    const before = this.frames.get(id), after = batch.reduce(applied, before);
    if (sort && set && !before[sort].some((label) => label[KEY] === key)) return this.refuse(batch, "its label has been deleted");
    const fields = () => (sort ? { [sort]: after[sort] } : set);
    let answer;
    try {
      answer = await call("frames", { id, revision: before.revision, ...(request ?? { fields: fields() }) });
    } catch (error) {
      // A black-out or a discard that the server cannot make must not keep every later edit waiting.
      if (error.status !== 400 && !(request && error.status)) throw error;
      await this.#read();
      if (this.frames.get(id)?.revision === before.revision) this.refuse(batch, error.message);
      return;
    }
    const { others, notes, ...saved } = answer;
    this.changes = this.changes.filter((change) => !batch.includes(change));
    this.outcome = { saved: true };
    for (const other of others) this.frames.set(other.id, keyed(other, this.frames.get(other.id)));
    if (request?.discard) this.frames.delete(id);
    else this.frames.set(id, keyed({ ...saved, fault: before.fault }, after));
    if (request) this.#page.replaced(id);
    notes.forEach(this.#page.note);
  }

  async #read() {
    this.#stale = false;
    const fresh = await call(`frames?${new URLSearchParams({ shown: this.#page.shown() ?? "" })}`), old = this.frames;
    // A change may have been written although its answer was lost, so its label is looked for too.
    const frames = new Map(fresh.map((frame) => [frame.id, keyed(frame, old.get(frame.id), old.has(frame.id) && this.view(frame.id))]));
    [this.frames, this.loaded] = [frames, true];
    for (const [id, was] of old) if (frames.get(id)?.revision !== was.revision) this.#yield(was, frames.get(id));
  }

  // Someone else's version of a frame wins. New labels overwrite nothing, so they are added to it.
  #yield(was, theirs) {
    const own = this.changes.filter((change) => change.frame === was.id);
    const added = new Set(own.filter(({ sort, key, add }) => add && !was[sort].some((label) => label[KEY] === key)).map((change) => change.key));
    const harmless = (change) => added.has(change.key) || (!change.request && same(applied(theirs, change), theirs));
    const lost = own.filter((change) => !theirs || !harmless(change));
    const fate = theirs ? "changed this frame; it is now shown as they left it" : `discarded ${was.id}`;
    if (lost.length) this.refuse(lost, `another page or command has ${fate}`);
    else if (!theirs && was.id === this.#page.shown()) this.#page.note(`Another page or command has ${fate}.`);
    if (theirs && theirs.image !== was.image && added.size) this.#page.note(`The image of ${was.id} was replaced elsewhere. Check that your new labels hold no words that were blacked out.`);
    if (was.id === this.#page.shown()) this.upsets += 1;
    this.#page.replaced(was.id);
  }
}
