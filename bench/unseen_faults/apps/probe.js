// Lists the controls and the lines of text that are in view, for the scripted agent.

function isInView(element, rect) {
  const top = document.elementFromPoint(rect.x + rect.width / 2, rect.y + rect.height / 2);
  return rect.width > 0 && element.contains(top);
}

function shownText(element) {
  if (element.matches("select")) return element.selectedOptions[0].text;
  if (element.matches("[type=checkbox], [type=radio]")) return "";
  if (element.matches("input, textarea")) return element.value || element.placeholder;
  return element.innerText.replace(/\s+/g, " ").trim();
}

function roleOf(element) {
  if (element.matches("[type=checkbox], [type=radio], [role=switch]")) return "toggle";
  if (element.matches("input, textarea, select")) return "input";
  return shownText(element) ? "button" : "icon";
}

function listScreen() {
  const corners = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
  const controls = [];
  const lines = [];
  for (const element of document.querySelectorAll("[data-ref]")) {
    const rect = element.getBoundingClientRect();
    if (!isInView(element, rect)) continue;
    const seen = { ref: element.dataset.ref, text: shownText(element), box: corners(rect) };
    controls.push({ ...seen, role: roleOf(element) });
    if (roleOf(element) === "input" && seen.text) lines.push(seen);
  }
  const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    const range = document.createRange();
    range.selectNodeContents(nodes.currentNode);
    const rect = range.getBoundingClientRect();
    const parent = nodes.currentNode.parentElement;
    const text = nodes.currentNode.data.trim();
    if (!text || !isInView(parent, rect)) continue;
    lines.push({ ref: parent.closest("[data-ref]")?.dataset.ref ?? "", text, box: corners(rect) });
  }
  return { controls, lines };
}

history.scrollRestoration = "manual";
const firstScreen = listScreen();
