// Stepping through sessions, tick by tick. The address holds the session and the tick.
const data = JSON.parse(byId("data").textContent);
const controls = byId("stepper").elements;
const LISTED_ACTIONS = 30;

function tickDrawing(tick) {
  if (!Object.hasOwn(data.pictures, tick?.frame)) return blank("no picture");
  const [size, image] = data.pictures[tick.frame];
  const unit = Math.max(...size) / 80;
  // There is room round the frame for a point that is a little outside it. An arrow points to one that is further.
  const margin = tick.points.every(([, ...point]) => holds([0, 0, ...size], point)) ? 0 : 8 * unit;
  const view = [-margin, -margin, size[0] + 2 * margin, size[1] + 2 * margin];
  return make(
    "svg",
    { viewBox: view.join(" "), role: "img", "aria-label": "The frame" },
    picture(image, ...size),
    markLayer(controls.marks.checked ? tick.marks : [], view, unit, true),
    ...tick.boxes.map((box) => haloed("truth", rectangle(box))),
    ...tick.drags.map(([from, to]) => arrow("dragged", from, to, Math.hypot(to[0] - from[0], to[1] - from[1]), unit)),
    ...tick.points.map(([name, ...point]) => (holds(view, point) ? ring(name, point, name === "answer" ? 0.8 * unit : 1.4 * unit) : arrowTowards(name, point, view, unit))),
  );
}

function stage([title, text, tone]) {
  const lines = text.split("\n").map((line) => {
    const sign = tone === "diff" && { "- ": "bad", "+ ": "good" }[line.slice(0, 2)];
    return make("span", { class: sign || "" }, `${line}\n`);
  });
  const open = tone || text.length < 300 ? { open: "" } : {};
  return make("details", { class: tone === "bad" ? tone : "", ...open }, make("summary", {}, title), text && make("pre", {}, ...lines));
}

function actionList(place, number) {
  const { deeds } = data.sessions[place];
  const from = Math.max(deeds.findIndex(([at]) => at >= number) - LISTED_ACTIONS / 2, 0);
  return deeds.slice(from, from + LISTED_ACTIONS).map(([at, sign, text]) => {
    const tone = { "-": "bad", "!": "bad", "+": "good" }[sign] ?? "";
    const button = make("button", { type: "button", class: tone, "aria-current": at === number }, `${sign} ${at} ${text}`);
    button.onclick = () => {
      go(place, at);
      byId("deeds").querySelector("[aria-current=true]").focus();
    };
    return make("li", {}, button);
  });
}

function show(place, wanted) {
  const session = data.sessions[place];
  const last = Math.max(session.count - 1, 0);
  const number = clamp(wanted, 0, last);
  const tick = session.ticks[number];
  controls.session.value = place;
  controls.tick.max = last;
  controls.tick.value = number;
  controls.place.value = session.count ? `Tick ${number} (frame ${number + 1} of ${session.count})` : "No ticks";
  controls.back.ariaDisabled = number === 0;
  controls.on.ariaDisabled = number === last;
  byId("goal").replaceChildren(make("strong", {}, "Goal: "), printable(session.goal));
  byId("picture").replaceChildren(tickDrawing(tick));
  byId("caption").replaceChildren(...(tick?.captions ?? []).map(([title, text, tone]) => make("p", { class: tone }, make("strong", {}, `${title}: `), text)));
  byId("stages").replaceChildren(...(tick?.stages ?? [["Not shown", "This tick's details did not fit in the page."]]).map(stage));
  const list = byId("deeds");
  list.replaceChildren(...actionList(place, number));
  list.scrollTop = (list.querySelector("[aria-current=true]")?.offsetTop ?? 0) - list.clientHeight / 2;
}

const choicesOf = (place, tick) => new URLSearchParams({ session: data.sessions[place].name, tick });

function go(place, number) {
  show(place, number);
  writeAddress("sessions", choicesOf(place, controls.tick.value));
}

const step = (by) => go(Number(controls.session.value), Number(controls.tick.value) + by);

controls.session.append(...data.sessions.map(({ name, fate }, value) => make("option", { value }, name + fate)));
byId("stepper").oninput = ({ target }) => {
  if (target === controls.session) go(Number(target.value), data.sessions[target.value].first);
  else step(0);
};
controls.back.onclick = () => step(-1);
controls.on.onclick = () => step(1);
addEventListener("keydown", (event) => {
  const hasOwnArrows = event.target.matches("select, [type=range], .scroll");
  if (!arrowStep(event) || hasOwnArrows) return;
  const wasInList = byId("deeds").contains(event.target);
  step(arrowStep(event));
  if (wasInList) byId("deeds").querySelector("[aria-current=true]")?.focus();
});
for (const button of document.querySelectorAll("[data-session]")) {
  button.onclick = () => {
    history.pushState(null, "", location.href); // So that Back returns to the button.
    go(Number(button.dataset.session), Number(button.dataset.tick));
    goToSection();
  };
}
followAddress((choices) => {
  const named = data.sessions.findIndex(({ name }) => name === choices.get("session"));
  const place = named >= 0 ? named : Math.max(data.sessions.findIndex(({ notable }) => notable), 0);
  const tick = Number.parseInt(choices.get("tick"));
  show(place, Number.isNaN(tick) ? data.sessions[place].first : tick);
});
