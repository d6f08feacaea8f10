// Tells words from commands, since most letters are commands and a description may be typed with no prompt open.
// Keys that come with no pause between them are a burst. Its commands are shown at once, and saved when it ends.
// If it turns out to be words, they are all taken back, and the rest of it is ignored.

const PAUSE_MS = 600;
// Words show themselves sooner than this, so a slip late in a long run of commands takes back only a few.
const LONGEST_BURST = 8;
// The words that the rules in `isWords` would take for commands. A space marks the end of one.
const LOOKALIKES = /\b(?:(?:adds?|dad|sad|saw|was|law|up|us|we|am|an|at|fps|sfx|pdf) |[aeus][ck])/;

function isWords(keys, isCommand) {
  if (![...keys].every(isCommand) || / [a-z]/.test(keys) || LOOKALIKES.test(keys)) return true;
  // A, E and U are the only vowels that are commands. No word triples a letter, or doubles A or U.
  const spoken = (run) => /([aeu])(?!\1)[a-z]|ee/.test(run) && !/aa|uu|(.)\1\1/.test(run);
  const resizes = (run) => /^[npg]*[jl]*[wasd]+$/.test(run);
  return (keys.match(/[a-z]{3,}/g) ?? []).some((run) => spoken(run) && !resizes(run));
}

export class Typing {
  #burst = null;
  #timer = null;
  #page;

  // The page says what `isCommand`, and is asked to `remember` its state, and then to `keep` a burst or to `takeBack` to that state.
  constructor(page) {
    this.#page = page;
  }

  get active() {
    return this.#burst !== null;
  }

  get words() {
    return this.#burst?.words ?? false;
  }

  // Adds a character to the burst, and says whether to run it as a command.
  press(key) {
    if (!this.words && this.#burst?.keys.length >= LONGEST_BURST) this.end();
    this.#burst ??= { keys: "", words: false, before: this.#page.remember() };
    this.#burst.keys += key;
    this.prolong();
    if (isWords(this.#burst.keys, this.#page.isCommand)) this.reject();
    return !this.words;
  }

  prolong() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), PAUSE_MS);
  }

  reject() {
    if (this.words) return;
    this.#burst.words = true;
    this.#page.takeBack(this.#burst.before);
  }

  // Ends the burst, and says whether it was words.
  end() {
    if (!this.#burst) return false;
    if (isWords(`${this.#burst.keys} `, this.#page.isCommand)) this.reject();
    const { words } = this.#burst;
    clearTimeout(this.#timer);
    this.#burst = null;
    this.#page.keep();
    return words;
  }
}
