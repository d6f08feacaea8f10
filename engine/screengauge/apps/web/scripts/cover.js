// What is left of a box once all that lies on top of it is taken away. The browser's own hit test says what does.

const LEAST_COVER_ALPHA = 0.2,
  MOST_COVERS = 5,
  MOST_PROBES = 12,
  GRID = 9;
const MISSED = { box: [-Infinity, -Infinity, Infinity, Infinity] };
const PICTURES = new Set([
  "img",
  "video",
  "canvas",
  "iframe",
  "embed",
  "object",
  "path",
  "rect",
  "circle",
  "polygon",
  "image",
]);

function fills(style, opacity) {
  const isFilled = alphaOf(style.backgroundColor) * opacity > LEAST_COVER_ALPHA;
  return (
    isFilled ||
    (opacity > LEAST_COVER_ALPHA && (style.backgroundImage !== "none" || style.backdropFilter !== "none"))
  );
}

function hasFilledPseudoElement(part) {
  return ["::before", "::after"].some((name) => {
    const style = getComputedStyle(part.element, name);
    const isLaidOver = style.content !== "none" && ["absolute", "fixed"].includes(style.position);
    return isLaidOver && fills(style, part.opacity * style.opacity);
  });
}

/** Tells whether a part that was hit above the subject hides it. */
function hides(part, subject, point) {
  const isPicture = PICTURES.has(part.tag) && part.opacity > LEAST_COVER_ALPHA;
  if (
    hasFilledPseudoElement(part) ||
    (!part.holds(subject) && (isPicture || fills(part.style, part.opacity)))
  )
    return true;
  const shadow = shadowOf(part.element);
  for (const element of shadow && shadow !== subject.element.getRootNode()
    ? shadow.elementsFromPoint(...point)
    : []) {
    const inner = part.page.parts.get(element);
    if (inner?.holds(subject)) break;
    if (inner && element.getRootNode() === shadow && hides(inner, subject, point)) return true;
  }
  return false;
}

/** Lists what is hit above a part at a point, topmost first, or gives null if the part is not hit there. */
function hitAbove(subject, point) {
  const stack = subject.element
    .getRootNode()
    .elementsFromPoint(...point)
    .map((each) => subject.page.parts.get(each));
  let depth = stack.indexOf(subject);
  if (depth < 0) depth = stack.findLastIndex((part) => subject.holds(part)) + 1 || -1;
  return depth < 0 ? null : stack.slice(0, depth).filter(Boolean);
}

const largest = (parts) =>
  parts.reduce((best, each) => (best && area(best.box) >= area(each.box) ? best : each), null);

/** Finds what would take a click that is meant for a control. */
function takesClick({ part, owns }, point) {
  const above = hitAbove(part, point);
  if (!above) return MISSED;
  // Text in a slot is hit as the host, which then seems to be above what it holds.
  const others = above.filter((each) => !(each.holds(part) && shadowOf(each.element)));
  return !others.length || owns(others[0]) ? null : largest(others.filter((each) => !owns(each)));
}

/** Finds what is painted over something. */
function paintsOver({ part, owns }, point) {
  const above = hitAbove(part, point);
  return above ? largest(above.filter((each) => !owns?.(each) && hides(each, part, point))) : MISSED;
}

/** Gives the largest box that is left of one when another is taken from it. */
function without([left, top, right, bottom], cover) {
  const sides = [
    [left, top, cover[0], bottom],
    [cover[2], top, right, bottom],
    [left, top, right, cover[1]],
    [left, cover[3], right, bottom],
  ];
  return largest(sides.map((side) => ({ box: meet(side, [left, top, right, bottom]) }))).box;
}

/** Tells whether something on a control is only an ornament, such as a badge or the icon in a search field. */
function isOrnament(cover, box) {
  const shared = meet(cover, box),
    spans = width(shared) > width(box) - 1 || height(shared) > height(box) - 1;
  return !spans && area(shared) < 0.2 * area(box) && area(cover) < area(box);
}

/** Cuts `subject.box` down to what `coverAt` finds nothing over, and notes the last cover. */
function uncover(subject, coverAt) {
  const { part } = subject;
  for (let round = 0; subject.box && round < MOST_COVERS; round++) {
    const box = subject.box;
    let cover = coverAt(subject, centre(box)),
      probes = 0;
    for (const other of cover ? [] : part.page.floating) {
      const shared =
        other.holds(part) || subject.owns?.(other)
          ? null
          : meet(other.box, box) && meet(meet(other.box, box), other.clip);
      if (!shared || probes++ >= MOST_PROBES) continue;
      cover = coverAt(subject, centre(shared));
      const counts = cover && cover !== MISSED && meet(cover.box, box) && !cover.holds(part);
      if (counts && !(subject.owns && isOrnament(cover.box, box))) break;
      cover = null;
    }
    if (!cover) return;
    subject.cover = cover;
    // A cover that is hit outside its own box is a pseudo-element, whose extent cannot be known.
    const covered = cover === MISSED ? null : meet(meet(cover.box, cover.clip), box);
    subject.box = covered && without(box, covered);
  }
  subject.box = null;
}

/** Finds by hit tests what a clip-path leaves of a box. */
function hitExtent(part, box) {
  const isHit = (point) => hitAbove(part, point) !== null,
    hits = [];
  for (let i = 0; i < GRID * GRID; i++) {
    const point = [
      box[0] + (width(box) * ((i % GRID) + 0.5)) / GRID,
      box[1] + (height(box) * (Math.floor(i / GRID) + 0.5)) / GRID,
    ];
    if (isHit(point)) hits.push(point);
  }
  if (!hits.length) return null;
  const edges = box.map((limit, side) => {
    const axis = side % 2,
      way = side < 2 ? -1 : 1;
    const furthest = Math.max(...hits.map((hit) => way * hit[axis])),
      outer = hits.filter((hit) => way * hit[axis] === furthest);
    const point = [...outer[outer.length >> 1]];
    let [inside, outside] = [point[axis], limit];
    while (Math.abs(outside - inside) > 0.3) {
      point[axis] = (inside + outside) / 2;
      if (isHit(point)) inside = point[axis];
      else outside = point[axis];
    }
    return outside;
  });
  return meet(edges, box);
}

/**
 * Cuts each subject's box down to what shows. A control, which has `owns`, must also take its clicks.
 * One that mostly does not gets `blocked`, a subject of what shows of it all the same.
 */
function keepWhatShows(page, subjects) {
  const isShaped = (part) => (part.isShaped ??= part.style.clipPath !== "none" || part.style.clip !== "auto");
  for (const control of subjects.filter((each) => each.owns && each.box)) {
    if (control.part.closest(isShaped)) control.box = hitExtent(control.part, control.box);
    const drawn = { ...control };
    if (control.isOff) control.box = null;
    uncover(control, takesClick);
    if (area(control.box) < area(drawn.box) / 2) control.blocked = drawn;
  }
  // Hit tests pass through what ignores the pointer or is inert, though it may hide things or be text.
  const sheet = new CSSStyleSheet(),
    inert = page.roots.flatMap((root) => [...root.querySelectorAll("[inert]")]);
  // Three ids outweigh the page's own rules. So would a @layer, but the whole page would be laid out again.
  const all = ":not(#a#b#c)";
  sheet.replaceSync(`${all}, ${all}::before, ${all}::after { pointer-events: auto !important }`);
  for (const root of page.roots) root.adoptedStyleSheets.push(sheet);
  for (const element of inert) element.inert = false;
  try {
    for (const subject of subjects) {
      uncover(subject, paintsOver);
      if (subject.blocked) uncover(subject.blocked, paintsOver);
    }
  } finally {
    for (const root of page.roots) root.adoptedStyleSheets.pop();
    for (const element of inert) element.inert = true;
  }
}
