// The gallery's cards. A card is one target on one path, and holds a row for each trial, a failure first if there is one.
const data = JSON.parse(byId("data").textContent);
const frames = new Map(Object.entries(data.frames));
const outcomeName = (outcome) => data.outcomes[outcome] ?? outcome;
const SECOND_PANELS = { answer: "its answer", earlier: "its answer before", magnified: "magnified", outside: "outside the frame" };

function readCards() {
  const columns = Object.keys(data.rows);
  const cards = [];
  data.rows.card.forEach((number, i) => {
    const row = Object.fromEntries(columns.map((name) => [name, data.rows[name][i]]));
    if (!cards[number]) {
      const [views, second, offBy] = data.closeUps[number] ?? [];
      const key = `${row.path}/${row.target}${row.labelled ? "" : `/${row.trial}`}`;
      cards[number] = { ...row, key, trials: [], views, second, offBy, crop: data.crops[number] };
      data.attributes.forEach((name, j) => (cards[number][name] = data.attributeSets[row.attributes][j]?.split("|")));
    }
    cards[number].trials.push(row);
  });
  return cards;
}

const valuesOf = (card, name) => [card[name]].flat().filter(Boolean);

// Each distinct answer, as a class and a point.
function answersOf(card) {
  const points = [
    ...card.trials.map((row) => ["earlier", row.x_before, row.y_before]),
    ...card.trials.toReversed().map((row) => [row.outcome === "hit" ? "answer landed" : "answer missed", row.x, row.y]),
  ];
  return [...new Map(points.filter(([, x]) => x !== null).map((point) => [point.join(), point])).values()];
}

// A crop is one picture of its card's first views, side by side. Each part goes back where it was cut from.
function cropLayer({ crop, views }) {
  const [parts, image] = crop ?? [0];
  return views.slice(0, parts).map(([x, y, width, height], i) => {
    return make("svg", { x, y, width, height, viewBox: `${i} 0 1 1`, preserveAspectRatio: "none" }, picture(image, parts, 1));
  });
}

function answerMarker([name, ...point], view, unit, pointsTheWay) {
  if (holds(view, point)) return name === "answer missed" ? cross(name, point, unit) : ring(name, point, name === "earlier" ? 1.5 * unit : unit);
  return pointsTheWay && arrowTowards(name, point, view, unit);
}

// Draw a view of a card's frame. An answer is drawn only where it really is; in a `wide` view, an arrow points to one beyond.
function cardDrawing(card, view, { marked, wide, magnified, large }) {
  const frame = frames.get(card.frame);
  const unit = large ? Math.max(view[2], view[3]) / 110 : Math.max(view[2] / (card.second && !wide ? 24 : 48), view[3] / 27);
  const [polygon, others] = Object.hasOwn(frame.drawn.shapes ?? {}, card.target) ? frame.drawn.shapes[card.target] : [null, []];
  const boxes = card.x1 === null ? others : [[card.x1, card.y1, card.x2, card.y2], ...others];
  const marks = (marked && !magnified && card.marks !== null && frame.drawn.marks?.find(([trials]) => trials.includes(card.trial))?.[1]) || [];
  return make(
    "svg",
    { viewBox: view.join(" "), class: magnified ? "magnified" : "", "aria-hidden": true },
    make("g", { class: "frame" }, rectangle([0, 0, ...frame.size])),
    frame.image && picture(frame.image, ...frame.size),
    ...cropLayer(card),
    markLayer(marks, view, unit, large || view[2] <= 800),
    ...boxes.map((box) => haloed(card.labelled ? "truth" : "answer", rectangle(box, magnified ? 0 : unit / 4))),
    polygon && haloed("truth", make("polygon", { points: polygon.join(" ") })),
    ...answersOf(card).map((answer) => answerMarker(answer, view, unit, wide)),
  );
}

const hasPicture = (card) => Boolean(frames.get(card.frame)?.image || card.crop);
const wholeView = (card) => (card.second === "outside" ? card.views[1] : [0, 0, ...frames.get(card.frame).size]);

// The target from close by, and beside it the answer if that is far away, very near, or outside the frame.
function closeUp(card, marked) {
  const panels = card.views.map((view, i) => {
    const kind = i ? card.second : null;
    const drawn = cardDrawing(card, view, { marked, wide: kind === "outside", magnified: kind === "magnified" });
    return make("span", { class: "panel" }, drawn, kind && make("span", { class: "label" }, SECOND_PANELS[kind]));
  });
  return make("span", { class: "close-up" }, ...panels);
}

function cardPicture(card, { zoom, marked }) {
  if (!hasPicture(card)) return blank("no picture");
  if (zoom) return closeUp(card, marked);
  return make("span", { class: "close-up" }, make("span", { class: "panel" }, cardDrawing(card, wholeView(card), { marked, wide: true })));
}

function distanceWords({ second, offBy }) {
  if (second === "outside") return "outside the frame";
  if (offBy === null || offBy === undefined) return null;
  return offBy < 1 ? "under 1 px off" : `${counted(Math.round(offBy))} px off`;
}

function cardTags(card) {
  const tag = (words, tone = "") => words && make("span", { class: `tag ${tone}` }, words);
  const hits = card.trials.filter((row) => row.outcome === "hit").length;
  const before = card.trials_before > 1 ? `hit ${card.hits_before} of ${card.trials_before}` : outcomeName(card.before);
  return make(
    "p",
    { class: "tags" },
    Object.keys(data.paths).length > 1 && tag(data.paths[card.path], "path"),
    tag(outcomeName(card.outcome), card.outcome === "hit" ? "hit" : "bad"),
    card.trials.length > 1 && tag(`hit ${hits} of ${card.trials.length} trials`),
    tag(distanceWords(card)),
    card.before && tag(card.change ? `${card.change}, was: ${before}` : `was: ${before}`, card.change ?? ""),
  );
}

function cardWords(card) {
  const groups = new Set([...data.groups.flatMap((name) => valuesOf(card, name)), card.target]);
  return [
    make("p", {}, make("strong", {}, card.description), card.absent && " (absent, so the right answer is none)"),
    cardTags(card),
    make("p", { class: "note" }, [...groups].join(" · ")),
  ];
}

function cardElement(card, manner, open) {
  const wordless = card.x === null ? data.silence : `pointed at (${Math.round(card.x)}, ${Math.round(card.y)})`;
  const said = make("span", { class: "said" }, card.reply.slice(0, 300) || wordless);
  const button = make("button", { type: "button", "aria-label": printable(`Open ${card.target}`) }, cardPicture(card, manner), said);
  button.onclick = open;
  const replyChanged = card.reply_before && card.reply_before !== card.reply;
  return make("article", { class: "card" }, button, ...cardWords(card), replyChanged && make("p", { class: "note" }, `Before: ${card.reply_before}`));
}
