// The test rig inside each app: it lists what is in view for the scripted agent, and loses input on request.

function topmostAt(x, y) {
  return document.elementsFromPoint(x, y).find((element) => !element.classList.contains("leftover"));
}

function isInView(element, rect) {
  const top = topmostAt(rect.x + rect.width / 2, rect.y + rect.height / 2);
  return rect.width > 0 && top !== undefined && element.contains(top);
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

function swallow(types, isLost) {
  for (const type of types) {
    const listener = (event) => {
      if (!isLost(event)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    addEventListener(type, listener, { capture: true, passive: false });
  }
}

// An invisible sheet, such as a closed pop-up leaves behind, lies over the control whenever it is shown.
function coverWithLeftover(ref) {
  const sheet = document.createElement("div");
  sheet.className = "leftover";
  document.body.append(sheet);
  const place = () => {
    const rect = document.querySelector(`[data-ref="${ref}"]`)?.getBoundingClientRect();
    if (!rect?.width) return;
    sheet.style.cssText = `position:fixed;left:${rect.x - 60}px;top:${rect.y - 8}px;
      width:${rect.width + 120}px;height:${rect.height + 16}px`;
  };
  place();
  addEventListener("click", place);
}

function loseInput({ kind, subject, characters }) {
  const isOnSubject = (event) => event.target.closest?.(`[data-ref="${subject}"]`);
  if (kind === "click") {
    swallow(["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"], isOnSubject);
  } else if (kind === "text") {
    let left = characters;
    swallow(["beforeinput"], (event) => isOnSubject(event) && left-- > 0);
  } else if (kind === "key") {
    swallow(["keydown", "keyup"], (event) => (event.ctrlKey ? "ctrl+" : "") + event.key === subject);
  } else if (kind === "wheel") {
    swallow(["wheel"], () => true);
  } else if (kind === "cover") {
    coverWithLeftover(subject);
  }
}

history.scrollRestoration = "manual";
const firstScreen = listScreen();
const loss = JSON.parse(sessionStorage.loss ?? "null");
if (loss) loseInput(loss);
