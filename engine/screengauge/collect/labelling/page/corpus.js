// The frames as they are on disk, and the changes that are on their way there.
// The page shows the first with the second applied, so no answer from the server can overwrite an edit.
// Changes of one `group` are written together. One that is `held` is shown, and is not sent yet.

import { applied, conflicting, countWritten, isApproval, isReview } from "./changes.js";
import { counted } from "./dom.js";
import { hasLabel, keyed, newKey } from "./labels.js";
import { call } from "./requests.js";

const RETRY_MS = 2000;
const LONGEST_QUERY = 8000;

// Its events are "update", "note" with a text, and "replaced" with the id of a frame that has had more than this page's edits.
export class Corpus extends EventTarget {
  key = null; // Tells it from other corpora, once it is loaded.
  name = "";
  frames = new Map();
  changes = [];
  faults = new Map(); // By id, why the image of a frame that was watched cannot be labelled.
  trouble = null; // Why the changes are waiting.
  outcome = null; // Of the last change: { saved: true }, or { refusal }.
  #watched = null;
  #upsets = new Map();
  #views = null;
  #holding = false;
  #stale = false;
  #busy = false;
  #retry = null;

  // The frames by id, as they will be when every change is saved.
  get views() {
    if (!this.#views) {
      this.#views = new Map(this.frames);
      for (const change of this.changes) this.#views.set(change.frame, applied(this.#views.get(change.frame), change));
    }
    return this.#views;
  }

  // Counts how often a frame has turned out to differ from what the page showed.
  upsets(id) {
    return this.#upsets.get(id) ?? 0;
  }

  push(changes) {
    const group = newKey();
    this.#queue([...this.changes, ...changes.map((change) => ({ ...change, group, held: this.#holding }))]);
    this.#work();
  }

  hold() {
    this.#holding = true;
  }

  release() {
    this.#holding = false;
    for (const change of this.changes) change.held = false;
    this.#emit("update");
    this.#work();
  }

  dropHeld() {
    this.#queue(this.changes.filter((change) => !change.held));
  }

  // Reads the corpus again, and checks the image of the `watched` frame.
  refresh(watched = this.#watched) {
    [this.#watched, this.#stale] = [watched, true];
    this.#work();
  }

  // Takes over changes that a page which has closed made on these versions of their frames.
  adopt(changes, versions) {
    const byFrame = Map.groupBy(changes, (change) => change.frame);
    this.changes = [...this.changes, ...changes];
    for (const was of versions) {
      if (this.frames.get(was.id)?.revision !== was.revision) this.#reconcile(was, byFrame.get(was.id));
    }
    this.#queue(this.changes);
    this.#work();
  }

  // Gives up changes of one frame, and says so. A waiting approval goes too, since it may rest on one of them.
  refuse(refused, refusal) {
    const [{ frame }] = refused;
    const changes = [...refused, ...this.changes.filter((change) => change.frame === frame && isApproval(change))];
    this.#upset(frame);
    this.#drop(changes, { refusal });
    this.#emit("note", `Not saved, on ${frame}: ${[...new Set(changes.map((change) => change.what))].join("; ")}.`);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  #queue(changes) {
    [this.changes, this.#views] = [changes, null];
    this.#emit("update");
  }

  #drop(changes, outcome) {
    const gone = new Set(changes);
    this.outcome = outcome;
    this.#queue(this.changes.filter((change) => !gone.has(change)));
  }

  #upset(id) {
    this.#upsets.set(id, this.upsets(id) + 1);
  }

  // Makes one request at a time, since each must name the revision that the last one made.
  async #work() {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#retry);
    const isReady = () => this.changes.length && !this.changes[0].held;
    try {
      while (isReady() || this.#stale) {
        if (!isReady()) await this.#read();
        else if (isReview(this.changes[0])) await this.#sendReviews(this.#batch());
        else await this.#sendEdits(this.#batch());
        this.trouble = null;
        this.#emit("update");
      }
    } catch (error) {
      [this.trouble, this.#stale] = [error.message, true];
      this.#retry = setTimeout(() => this.#work(), RETRY_MS);
    }
    this.#busy = false;
    this.#emit("update");
  }

  // Returns the first group of changes, with the moves of the same label that follow it.
  #batch() {
    const [first] = this.changes;
    const isMove = ({ key, set, held }) => !held && key === first.key && (set?.box || set?.boxes || set?.polygon);
    const end = this.changes.findIndex((change) => change.group !== first.group && !isMove(change));
    return this.changes.slice(0, end < 0 ? undefined : end);
  }

  async #sendEdits(batch) {
    const [{ frame: id, request }] = batch, before = this.frames.get(id), after = batch.reduce(applied, before);
    if (batch[0].sort && batch[0].set && !hasLabel(before, batch[0])) return this.refuse(batch, "its label has been deleted");
    const fields = Object.assign({}, ...batch.map(({ sort, set }) => (sort ? { [sort]: after[sort] } : set)));
    let answer;
    try {
      answer = await call("frames", { id, revision: before.revision, ...(request ?? { fields }) });
    } catch (error) {
      // A black-out or a discard that the server cannot make must not keep every later edit waiting.
      if (error.status !== 400 && !(request && error.status)) throw error;
      await this.#read();
      if (this.frames.get(id)?.revision === before.revision) this.refuse(batch, error.message);
      return;
    }
    const { others, notes, ...saved } = answer;
    for (const other of others) this.frames.set(other.id, keyed(other, this.frames.get(other.id)));
    if (request?.discard) this.frames.delete(id);
    else this.frames.set(id, keyed(saved, after));
    this.#drop(request?.discard ? this.changes.filter((change) => change.frame === id) : batch, { saved: true });
    const repainted = request?.black_out ? others.map((other) => other.id) : [];
    if (request) for (const each of [id, ...repainted]) this.#emit("replaced", each);
    for (const note of notes) this.#emit("note", note);
  }

  async #sendReviews(batch) {
    const approved = isApproval(batch[0]), sent = Object.fromEntries(batch.map(({ frame }) => [frame, this.frames.get(frame).revision]));
    const { revisions, refused } = await call("reviews", { revisions: sent, approved });
    for (const [id, revision] of Object.entries(revisions)) this.frames.set(id, { ...this.frames.get(id), privacy_reviewed: approved, revision });
    const failed = batch.filter(({ frame }) => Object.hasOwn(refused, frame));
    this.#drop(batch.filter(({ frame }) => !Object.hasOwn(refused, frame)), { saved: true });
    if (!failed.length) return;
    await this.#read();
    for (const change of failed) {
      if (this.frames.get(change.frame)?.revision === sent[change.frame]) this.refuse([change], refused[change.frame]);
    }
    const left = failed.filter(({ frame }) => !this.frames.get(frame)?.privacy_reviewed);
    if (approved && left.length && batch.length > 1) {
      const reasons = left.map(({ frame }) => refused[frame]).join("\n");
      this.#emit("note", `Approved ${batch.length - left.length} of ${counted(batch.length, "frame")}. The rest are as they were:\n${reasons}`);
    }
  }

  // Asks for every frame's revision, and then for the frames that are new to this page.
  async #read() {
    this.#stale = false;
    const listing = await call(`revisions?${new URLSearchParams({ id: this.#watched ?? "" })}`), old = this.frames;
    const outdated = listing.frames.filter(([id, revision]) => old.get(id)?.revision !== revision);
    const query = new URLSearchParams(outdated.map(([id]) => ["id", id])).toString();
    const fresh = new Map((query ? await call(query.length > LONGEST_QUERY ? "frames" : `frames?${query}`) : []).map((frame) => [frame.id, frame]));
    const frames = new Map();
    for (const [id, revision, image_stamp] of listing.frames) {
      const was = old.get(id);
      if (was && was.image_stamp !== image_stamp) this.#upset(id);
      if (was?.revision === revision) frames.set(id, was.image_stamp === image_stamp ? was : { ...was, image_stamp });
      else if (fresh.has(id)) frames.set(id, keyed(fresh.get(id), was, this.views.get(id)));
    }
    for (const [id, fault] of Object.entries(listing.faults)) this.faults.set(id, fault);
    [this.key, this.name, this.frames] = [listing.key, listing.name, frames];
    const byFrame = Map.groupBy(this.changes, (change) => change.frame);
    for (const [id, was] of old) if (frames.get(id)?.revision !== was.revision) this.#reconcile(was, byFrame.get(id) ?? []);
    this.#queue(this.changes);
  }

  // Settles this page's `own` changes of a frame that is no longer as it `was`. Someone else's version wins.
  #reconcile(was, own) {
    const theirs = this.frames.get(was.id), written = theirs ? countWritten(was, own, theirs) : null;
    if (written !== null) return this.#drop(own.slice(0, written), written ? { saved: true } : this.outcome);
    const lost = theirs ? conflicting(was, own, theirs) : own;
    const fate = theirs ? "changed this frame; it is now shown as they left it" : `discarded ${was.id}`;
    if (lost.length) this.refuse(lost, `another page or command has ${fate}`);
    else if (!theirs && was.id === this.#watched) this.#emit("note", `Another page or command has ${fate}.`);
    if (theirs && theirs.image !== was.image && own.some((change) => change.add)) {
      this.#emit("note", `The image of ${was.id} was replaced elsewhere. Check that your new labels hold no words that were blacked out.`);
    }
    this.#upset(was.id);
    this.#emit("replaced", was.id);
  }
}
