// Reads what a page shows, for tree.py, which calls these functions in each of its frames.

const UNREADABLE = "canvas, video, embed, object, img[usemap]";
const LEAST_SHARE_FOR_A_NAME = 0.7,
  LEAST_UNREADABLE_PX = 32;
const MOST_LINKS = 300,
  LONGEST_TITLE = 80;
let lastRead = null,
  timesRead = 0;

const toJson = (tree) =>
  JSON.stringify(tree, (key, value) => (typeof value === "string" ? value.toWellFormed() : value));
const isWordy = (line) => /[\p{L}\p{N}]/u.test(line.text);

/** Gives the first block of words among some pieces: the title of a card, or a menu item without its shortcut. */
function titleOf(pieces) {
  const lines = linesOf(pieces),
    first = lines.find((line) => /\p{L}/u.test(line.text)) ?? lines.find(isWordy) ?? lines[0];
  const own = lines.filter(
    (line) => line === first || (line.block === first.block && !isLevel(line.box, first.box)),
  );
  const text = own.map((line) => line.text).join(" ");
  return text.length > LONGEST_TITLE ? first.text : text;
}

/** Gives each control its `title`. Those that would share one take all their words, if these are few. */
function entitle(controls) {
  const byTitle = new Map();
  for (const each of controls) {
    each.title = titleOf(each.pieces);
    byTitle.set(each.title, [...(byTitle.get(each.title) ?? []), each]);
  }
  for (const each of [...byTitle.values()].filter((alike) => alike.length > 1).flat()) {
    const words = linesOf(each.pieces).map((line) => line.text).join(" ");
    if (words.length <= LONGEST_TITLE) each.title = words;
  }
}

function describeControls(candidates, pieces, lines) {
  const shown = candidates.filter(
    (each) =>
      (each.subjects = each.subjects.filter(({ box }) => box && Math.min(width(box), height(box)) > 2))
        .length,
  );
  for (const each of shown) each.part.control = each;
  const ownerOf = (part) => part?.closest((each) => each.control)?.control;
  for (const piece of pieces)
    if ((piece.owner = ownerOf(piece.part))) (piece.owner.pieces ??= []).push(piece);
  for (const each of shown) if ((each.outer = ownerOf(each.part.parent))) each.outer.holdsOthers = true;
  // What only holds controls is none itself, like the item of a list round a link.
  const isWrapper = ({ holdsOthers, part, pieces }) =>
    holdsOthers &&
    !FIELD_ROLES.has(part.role) &&
    (!pieces || (part.role === "generic" && part.style.cursor !== "pointer"));
  const containers = new Containers(lines, pieces),
    kept = shown.filter((each) => !isWrapper(each) && (each.pieces || each.part.subtree.some(paints)));
  entitle(kept.filter((each) => each.pieces));
  return kept.map((each) => {
    const { part, subjects, labels, outer } = each,
      { element } = part;
    const main = largest(subjects),
      name = nameOf(part) || (outer && isWrapper(outer) ? nameOf(outer.part) : "");
    const naming = [
      ...labels,
      ...referred(part, "aria-labelledby").map((other) => part.page.parts.get(other)),
    ];
    const label = naming.length
      ? pieces.filter((piece) => !part.holds(piece.part) && naming.some((other) => other?.holds(piece.part)))
      : [];
    const further = subjects.filter((subject) => subject !== main).map(({ box }) => box);
    if (isToggle(element))
      further.push(
        ...linesOf(
          label.filter((piece) => labels.some((other) => other.holds(piece.part)) && piece.owner === outer),
        ).map(({ box }) => box),
      );
    const href = part.tag === "a" && typeof element.href === "string" ? element.href : "";
    const isEdited =
      FIELD_ROLES.has(part.role) && (element.isContentEditable || (part.tag !== "select" && element.value));
    const isWhole = area(main.box) >= LEAST_SHARE_FOR_A_NAME * area(main.whole);
    let text = each.pieces && !isEdited ? each.title : "";
    if (element.type === "file" && isWhole && !label.length) text = builtInWords(element);
    // A name stands for an icon. Text that would be drawn but for a cover or a clip is no icon.
    const hasLostText = !each.pieces && (part.hasText || part.tag === "option");
    return {
      key: keyOf(part, name, href),
      role: part.role,
      box: main.box,
      boxes: further,
      text,
      label: label.length ? titleOf(label) : "",
      name: text || (isWhole && !hasLostText) ? name : "",
      containers: containers.of(part, main.box),
      effect: effectOf(part),
      href,
      markup: name
        ? ""
        : tidy(
            [element, ...element.querySelectorAll("*")]
              .slice(0, 5)
              .map((each) => `${each.id} ${each.getAttribute("class") ?? ""}`)
              .join(" "),
          ),
    };
  });
}

/** Lists the address and the words of each link that is scrolled away. */
function linksOutOfView(page) {
  const isLink = (part) => part.tag === "a" && area(part.box) && typeof part.element.href === "string";
  const away = [...page.parts.values()].filter((part) => isLink(part) && !part.control).slice(0, MOST_LINKS);
  return away.filter((part) => effectOf(part) === "link").map((part) => [part.element.href, nameOf(part)]);
}

/** Gives a subject as it is drawn, if most of that takes no clicks. */
const blockedPart = ({ box, blocked }) => (area(blocked?.box) > 2 * area(box) ? [blocked] : []);

/** Holds the page still, ready for its picture. Gives the view's corner, if the window is larger than that. */
function pose() {
  hold();
  noteChanges(observer.takeRecords());
  const page = new Layout();
  for (const part of page.inView.filter(({ tag }) => tag === "input" || tag === "textarea")) {
    if (part.element.type !== "password" && isSecret(part))
      restyle(part.element, "-webkit-text-security", "disc");
  }
  for (const { activeElement } of page.roots) {
    if (activeElement?.matches("input, textarea, [contenteditable]"))
      restyle(activeElement, "caret-color", "transparent");
  }
  observer.takeRecords();
  lastRead = { page, changes };
  timesRead++;
  return page.corner;
}

/** Holds the page still, and gives its controls and its lines. */
function read() {
  pose();
  return describe(lastRead.page);
}

/** Lets a posed page go. Gives its controls and its lines, or null if it has changed since it was posed. */
function readAndRelease() {
  const tree = isAsRead() ? describe(lastRead.page) : null;
  letGo();
  return tree;
}

function describe(page) {
  const candidates = candidatesOf(page);
  const all = [...page.texts.flatMap((text) => piecesOf(...text)), ...page.inView.flatMap(fieldPiece)];
  const unreadable = page.inView.filter((part) => part.element.matches(UNREADABLE) && part.isDrawn);
  keepWhatShows(page, [...candidates.flatMap((each) => each.subjects), ...all]);
  const isBehindDialog = ({ cover }) =>
    cover === MISSED
      ? document.querySelector(":modal")
      : cover && area(meet(cover.box, page.viewport)) > 0.6 * area(page.viewport);
  const obscured = all
    .filter((piece) => !piece.box && isBehindDialog(piece))
    .map((piece) => piece.text ?? tidy(piece.node.data));
  for (const { part, cover, box } of all) {
    if (box || (cover && cover !== MISSED))
      for (let each = part; each && !each.hasText; each = each.parent)
        each.hasText = height(box ?? part.box) > 2;
  }
  const pieces = all.map(legible).filter(Boolean),
    lines = linesOf(pieces);
  const blocked = candidates.map((each) => ({ ...each, subjects: each.subjects.flatMap(blockedPart) }));
  const controls = describeControls(candidates, pieces, lines),
    links = linksOutOfView(page);
  const describeBlocked = (isOff) => {
    const some = blocked.filter((each) => each.subjects.length && each.isOff === isOff);
    return some.length ? describeControls(some, pieces, lines) : [];
  };
  const [covered, disabled] = [describeBlocked(false), describeBlocked(true)];
  const isLarge = (box) => box && Math.min(width(box), height(box)) >= LEAST_UNREADABLE_PX;
  observer.takeRecords();
  return toJson({
    controls,
    lines: lines.map(({ text, box }) => ({ text, box })),
    obscured,
    links,
    covered,
    disabled,
    corner: page.corner,
    exhaustive: !unreadable.some((part) => isLarge(meet(part.box, part.clip))),
  });
}

/** Tells whether any of an inner frame may show. */
function frameShows(element) {
  const part = lastRead?.page.parts.get(element);
  return Boolean(part?.isDrawn && meet(part.inside(true), part.clip));
}

/** Moves what an inner frame shows into this one's coordinates, and takes away what this one hides of it. */
function throughFrame(element, json) {
  const inner = JSON.parse(json),
    part = lastRead.page.parts.get(element),
    [x, y] = part.scale,
    room = part.inside(true);
  const isTurned = ({ style }) =>
    style.rotate !== "none" || (({ a, b, c, d }) => b || c || a < 0 || d < 0)(new DOMMatrix(style.transform));
  if (part.closest(isTurned))
    return JSON.stringify({ controls: [], lines: [], obscured: [], exhaustive: false });
  const subject = ([left, top, right, bottom], owns) => {
    const whole = [room[0] + x * left, room[1] + y * top, room[0] + x * right, room[1] + y * bottom];
    return { part, owns, whole, box: meet(meet(whole, room), part.clip) };
  };
  const controls = inner.controls.map((control) =>
    [control.box, ...control.boxes].map((box) => subject(box, () => false)),
  );
  const lines = inner.lines.map(({ box }) => subject(box));
  keepWhatShows(lastRead.page, [...controls.flat(), ...lines]);
  observer.takeRecords();
  const isWhole = ({ box, whole }) =>
    box && width(box) > width(whole) - 1.5 && height(box) >= LEAST_HEIGHT_SHOWN * height(whole);
  const lost = inner.lines.filter((line, i) => !isWhole(lines[i]));
  const placed = inner.controls.map((control, i) => {
    const [main, ...further] = controls[i],
      isCut = area(main.box) < LEAST_SHARE_FOR_A_NAME * area(main.whole);
    const words = isCut || lost.some((line) => meet(line.box, control.box)) ? { text: "", name: "" } : {};
    const containers = control.containers.map((each) => ({ ...each, box: subject(each.box).whole }));
    return {
      ...control,
      ...words,
      containers,
      box: main.box,
      boxes: further.map(({ box }) => box).filter(Boolean),
    };
  });
  return JSON.stringify({
    controls: placed.filter(({ box }) => box),
    lines: inner.lines
      .map(({ text }, i) => ({ text, box: lines[i].box }))
      .filter((line, i) => isWhole(lines[i])),
    obscured: [...inner.obscured, ...lost.map(({ text }) => text)],
    exhaustive: inner.exhaustive,
  });
}

function isAsRead() {
  noteChanges(observer.takeRecords());
  const isInPlace = ({ element, box }) =>
    boxOf(element.getBoundingClientRect()).every((edge, i) => Math.abs(edge - box[i]) < 0.5);
  return lastRead?.changes === changes && lastRead.page.inView.every(isInPlace);
}

/** Lets the page go, and tells whether it was still as it was read. */
function release() {
  const isSame = isAsRead();
  letGo();
  return isSame;
}

let isSearched = false;

Object.defineProperty(window, Symbol.for("screengauge"), {
  value: {
    quiet,
    pose,
    read,
    readAndRelease,
    frameShows,
    throughFrame,
    release,
    addShadow,
    timesRead: () => timesRead,
    /** Adds a listener that does not make its element a control. */
    addEventListener,
    /** Counts the page's own changes so far. */
    changes: () => (noteChanges(observer.takeRecords()), changes),
    /** Tells, once for each document, whether its markup has yet to be searched for closed shadow roots. */
    needsSearch: () => !isSearched && (isSearched = true),
  },
});
