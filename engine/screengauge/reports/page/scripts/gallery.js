// Filtering the cards and paging through them. The address holds the filters, the page and the open card.
const PAGE = 24;
const cards = readCards();
const form = byId("filters");
const filters = form.elements;
const selects = [...form.querySelectorAll("select")];
let shown = [];
let page = 0;
let viewed = null;

function addOption(select, value) {
  const names = { outcome: data.outcomes, path: data.paths }[select.name];
  select.append(make("option", { value }, names && Object.hasOwn(names, value) ? names[value] : value));
}

function fillFilters() {
  for (const outcome of Object.keys(data.outcomes)) addOption(filters.outcome, outcome);
  for (const select of selects.filter(({ name }) => name !== "outcome" && name !== "change")) {
    const found = new Set(cards.flatMap((card) => valuesOf(card, select.name)));
    const ordered = data.orders[select.name]?.filter((value) => found.has(value)) ?? [...found].sort();
    for (const value of ordered) addOption(select, value);
    select.parentElement.hidden = cards.every((card) => valuesOf(card, select.name).length === found.size);
  }
}

// The legend and the controls leave out what no card draws.
function hideUnused() {
  const lacks = (column) => data.rows[column].every((value) => value === null);
  for (const [name, column] of Object.entries({ answer: "x", earlier: "x_before", marks: "marks" })) {
    for (const key of byId("legend").querySelectorAll(`.${name}`)) key.hidden = lacks(column);
  }
  filters.marks.parentElement.hidden = lacks("marks");
}

const valueOf = (control) => (control.type === "checkbox" ? (control.checked ? "on" : "off") : control.value);
const defaults = new Map([...filters].map((control) => [control, valueOf(control)]));

function setControl(control, value) {
  if (control.type === "checkbox") {
    control.checked = value !== "off";
    return;
  }
  // The gallery may hold no card of a group, and must then show none rather than all.
  if (control.options && ![...control.options].some((option) => option.value === value)) addOption(control, value);
  control.value = value;
  if (value) control.parentElement.hidden = false;
}

function rememberChoices() {
  const choices = new URLSearchParams();
  for (const [control, usual] of defaults) {
    if (valueOf(control) !== usual) choices.set(control.name, valueOf(control));
  }
  if (page) choices.set("page", page + 1);
  if (viewed !== null) choices.set("open", shown[viewed].key);
  writeAddress("gallery", choices);
}

function filter() {
  const groups = selects.filter(({ name, value }) => name !== "outcome" && value).map(({ name, value }) => [name, value]);
  const [outcome, text] = [filters.outcome.value, filters.text.value.toLowerCase()];
  const hasOutcome = (row) => (outcome === "failures" ? row.outcome !== "hit" : !outcome || row.outcome === outcome);
  const hasText = (row) => !text || `${row.target}\n${row.description}\n${row.reply}`.toLowerCase().includes(text);
  const isInGroups = (card) => groups.every(([name, value]) => valuesOf(card, name).includes(value));
  shown = cards.filter((card) => isInGroups(card) && card.trials.some(hasOutcome) && card.trials.some(hasText));
  byId("count").textContent = `${counted(shown.length)} of ${counted(cards.length)} cards`;
}

function turnTo(number) {
  const pages = Math.max(Math.ceil(shown.length / PAGE), 1);
  page = clamp(number, 0, pages - 1);
  const manner = { zoom: filters.zoom.checked, marked: filters.marks.checked };
  const elements = shown.slice(page * PAGE, (page + 1) * PAGE).map((card, i) => cardElement(card, manner, () => view(page * PAGE + i)));
  byId("cards").replaceChildren(...(elements.length ? elements : [make("p", {}, "No card fits these filters.")]));
  byId("page").textContent = `Page ${counted(page + 1)} of ${counted(pages)}`;
  byId("previous").ariaDisabled = page === 0;
  byId("next").ariaDisabled = page === pages - 1;
}

function view(index) {
  viewed = clamp(index, 0, shown.length - 1);
  showInViewer(shown[viewed], viewed, shown.length, filters.marks.checked);
  rememberChoices();
}

const focusCard = (place) => byId("cards").querySelectorAll(".card > button")[place]?.focus();

// Closing the large view leads to the card that it was showing, on whichever page that is.
viewer.onclose = () => {
  if (viewed === null || viewer.open) return;
  const index = viewed;
  viewed = null;
  if (Math.floor(index / PAGE) !== page) turnTo(Math.floor(index / PAGE));
  focusCard(index % PAGE);
  rememberChoices();
};
viewerControls.back.onclick = () => view(viewed - 1);
viewerControls.on.onclick = () => view(viewed + 1);
addEventListener("keydown", (event) => viewer.open && arrowStep(event) && view(viewed + arrowStep(event)));

form.onsubmit = (event) => event.preventDefault();
form.oninput = ({ target }) => {
  if (target.name === "change" && target.value) filters.outcome.value = ""; // A gain is no failure.
  filter();
  turnTo(target.type === "checkbox" ? page : 0);
  rememberChoices();
};
for (const [id, step] of Object.entries({ previous: -1, next: 1 })) {
  byId(id).onclick = () => {
    turnTo(page + step);
    focusCard(0);
    rememberChoices();
  };
}

fillFilters();
hideUnused();
followAddress((choices) => {
  for (const [control, usual] of defaults) setControl(control, choices.get(control.name) ?? usual);
  filter();
  turnTo((Number.parseInt(choices.get("page")) || 1) - 1);
  const opened = shown.findIndex((card) => card.key === choices.get("open"));
  viewed = null;
  if (opened >= 0) view(opened);
  else viewer.close();
});
