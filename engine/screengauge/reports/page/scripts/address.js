// What the reader chose lives in the address, as #section?name=value, so that Back, a reload and a link all bring it back.
const FEWEST_SECTIONS_FOR_LINKS = 3;
const sectionLinks = new Map();
let addressRetry;

function readAddress() {
  const [section, ...query] = location.hash.slice(1).split("?");
  return { section, choices: new URLSearchParams(query.join("?")) };
}

const addressOf = (section, choices) => (choices.size ? `#${section}?${choices}` : `#${section}`);

// A link to a section keeps the choices.
function updateSectionLinks(choices) {
  for (const [section, link] of sectionLinks) link.href = addressOf(section, choices);
}

function writeAddress(section, choices) {
  updateSectionLinks(choices);
  clearTimeout(addressRetry);
  try {
    history.replaceState(null, "", addressOf(section, choices));
  } catch {
    // Firefox and Safari refuse many changes in a row, as when an arrow key is held.
    addressRetry = setTimeout(writeAddress, 1000, section, choices);
  }
}

function goToSection() {
  const section = byId(readAddress().section);
  if (!section || document.querySelector("dialog[open]")) return;
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

// Call `show` with the address's choices, now and whenever the address changes.
function followAddress(show) {
  function follow() {
    const { choices } = readAddress();
    updateSectionLinks(choices);
    show(choices);
  }
  follow();
  // After Back or a reload, the browser returns to where the reader was.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") goToSection();
  addEventListener("hashchange", () => {
    follow();
    goToSection();
  });
  // A link to the present address changes nothing, and must still lead to its section.
  addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === location.hash && goToSection());
}

for (const heading of document.querySelectorAll("section[id]:not(.lead) > h2")) {
  const section = heading.parentElement.id;
  sectionLinks.set(section, make("a", { href: `#${section}` }, heading.textContent));
}
if (sectionLinks.size >= FEWEST_SECTIONS_FOR_LINKS) document.querySelector("nav").append(...sectionLinks.values());
