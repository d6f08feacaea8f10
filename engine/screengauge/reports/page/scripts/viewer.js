// The large view of one card: its whole frame, its close-up, and each trial's reply.
const viewer = byId("viewer");
const viewerControls = viewer.querySelector("form").elements;

function trialLines(row, numbered) {
  const at = (x, y) => (x === null ? "" : ` at (${x}, ${y})`);
  const reply = (text, x) => (text || x === null) && make("pre", {}, text || data.silence);
  const differs = row.reply_before !== null && (row.reply_before !== row.reply || row.x_before !== row.x || row.y_before !== row.y);
  return [
    make("p", { class: "note" }, `${numbered ? `Trial ${row.trial}` : "Answer"}: ${outcomeName(row.outcome)}${at(row.x, row.y)}`),
    reply(row.reply, row.x),
    differs && make("p", { class: "note" }, `Before${at(row.x_before, row.y_before)}`),
    differs && reply(row.reply_before, row.x_before),
  ];
}

function showInViewer(card, index, count, marked) {
  const pictured = hasPicture(card);
  const whole = make(
    "div",
    { class: "card whole" },
    pictured ? cardDrawing(card, wholeView(card), { marked, wide: true, large: true }) : blank("no picture"),
    pictured && !frames.get(card.frame).image && make("p", { class: "note" }, "The page had room for only a crop of this frame."),
  );
  const trials = card.trials.toSorted((one, other) => one.trial - other.trial);
  const details = make(
    "article",
    { class: "card" },
    pictured && closeUp(card, marked),
    ...cardWords(card),
    card.x1 !== null && make("p", { class: "note" }, `Box: (${card.x1}, ${card.y1}) to (${card.x2}, ${card.y2}), on ${card.frame}`),
    ...trials.flatMap((row) => trialLines(row, trials.length > 1)),
  );
  byId("viewed").replaceChildren(whole, details);
  viewerControls.place.value = `${counted(index + 1)} of ${counted(count)}`;
  viewerControls.back.ariaDisabled = index === 0;
  viewerControls.on.ariaDisabled = index === count - 1;
  if (viewer.open) return;
  viewer.showModal();
  viewerControls.close.focus();
}
