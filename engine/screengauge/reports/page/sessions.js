// Step through sessions, tick by tick.
const controls = byId("stepper").elements;
const addresses = new Map();

function drawing(tick) {
  if (!Object.hasOwn(data.pictures, tick?.frame)) return make("span", { class: "blank" }, "no picture");
  const [size, image] = data.pictures[tick.frame];
  if (!addresses.has(tick.frame)) addresses.set(tick.frame, pictureAddress(image));
  const unit = size[0] / 80;
  const marks = controls.marks.checked ? tick.marks : [];
  return make(
    "svg",
    { viewBox: `0 0 ${size.join(" ")}`, role: "img", "aria-label": "The frame" },
    make("image", { href: addresses.get(tick.frame), width: size[0], height: size[1], preserveAspectRatio: "none" }),
    make(
      "g",
      { class: "marks", "font-size": unit * 1.1 },
      ...marks.flatMap(([number, ...box]) => [rectangle(box), make("text", { x: box[0], y: box[1] }, `${number}`)]),
    ),
    ...tick.boxes.map((box) => haloed("truth", rectangle(box))),
    ...tick.points.map(([name, cx, cy]) => haloed(name, make("circle", { cx, cy, r: unit * (name === "answer" ? 0.7 : 1.2) }))),
  );
}

function stage([title, text, tone]) {
  const lines = text.split("\n").map((line) => {
    const sign = tone === "diff" && { "- ": "bad", "+ ": "good" }[line.slice(0, 2)];
    return make("span", { class: sign || "" }, `${line}\n`);
  });
  const open = tone || text.length < 300 ? { open: "" } : {};
  return make("details", { class: tone === "bad" ? tone : "", ...open }, make("summary", {}, title), make("pre", {}, ...lines));
}

function show(place, number) {
  const session = data.sessions[place];
  const last = Math.max(session.count - 1, 0);
  number = Math.min(Math.max(number, 0), last);
  const tick = session.ticks[number];
  controls.session.value = place;
  controls.tick.max = last;
  controls.tick.value = number;
  controls.place.value = session.count ? `Tick ${number} of 0 to ${last}` : "No ticks";
  controls.back.ariaDisabled = number === 0;
  controls.on.ariaDisabled = number === last;
  byId("goal").replaceChildren(make("strong", {}, "Goal: "), printable(session.goal));
  byId("picture").replaceChildren(drawing(tick));
  byId("stages").replaceChildren(...(tick?.stages ?? [["Not shown", "This tick's details did not fit in the page."]]).map(stage));
  const from = Math.max(session.deeds.findIndex(([at]) => at >= number) - 12, 0);
  byId("deeds").replaceChildren(
    ...session.deeds.slice(from, from + 30).map(([at, sign, text]) => {
      const tone = { "-": "bad", "!": "bad", "+": "good" }[sign] ?? "";
      const button = make("button", { type: "button", class: tone, "aria-current": at === number }, `${sign} ${at} ${text}`);
      button.onclick = () => {
        show(place, at);
        byId("deeds").querySelector("[aria-current=true]").focus();
      };
      return make("li", {}, button);
    }),
  );
}

const step = (by) => show(Number(controls.session.value), Number(controls.tick.value) + by);
const enter = (place) => show(place, data.sessions[place].first);

controls.session.append(...data.sessions.map((session, value) => make("option", { value }, session.name)));
byId("stepper").oninput = ({ target }) => (target === controls.session ? enter(Number(target.value)) : step(0));
controls.back.onclick = () => step(-1);
controls.on.onclick = () => step(1);
document.onkeydown = ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && target !== controls.tick && target !== controls.session) step(by);
};
for (const button of document.querySelectorAll("[data-session]")) {
  button.onclick = () => {
    show(Number(button.dataset.session), Number(button.dataset.tick));
    controls.tick.focus({ preventScroll: true });
    byId("sessions").scrollIntoView();
  };
}
enter(Math.max(data.sessions.findIndex((session) => session.notable), 0));
