// Has the browser draw the open list of a <select> in the page. Its usual one is a window that no picture shows.

const OPEN = "data-screengauge-list";
const sheet = new CSSStyleSheet();
sheet.replaceSync(`
  [${OPEN}], [${OPEN}]::picker(select) { appearance: base-select !important }
  [${OPEN}] { box-sizing: border-box !important; min-block-size: 0; align-items: center; overflow: hidden; white-space: nowrap;
    width: var(--screengauge-width) !important; height: var(--screengauge-height) !important }
  [${OPEN}]::picker-icon, [${OPEN}] option::checkmark { display: none }
  [${OPEN}] option:checked { background: Highlight; color: HighlightText }`);
const sizes = new CSSStyleSheet();
let opened = null;

/** Restyles a drop-down that is about to open. It keeps its size, so that nothing round it moves. */
function prepare(event) {
  const select = event.composedPath().find((each) => each instanceof HTMLSelectElement);
  if (!select || select === opened || select.multiple || select.size > 1) return;
  if (getComputedStyle(select).appearance === "base-select") return;
  restore();
  const sheets = select.getRootNode().adoptedStyleSheets;
  if (!sheets.includes(sheet)) sheets.push(sheet, sizes);
  sizes.replaceSync(
    `[${OPEN}] { --screengauge-width: ${select.offsetWidth}px; --screengauge-height: ${select.offsetHeight}px }`,
  );
  (opened = select).setAttribute(OPEN, "");
}

function restore() {
  opened?.removeAttribute(OPEN);
  opened = null;
}

function restoreIfClosed() {
  if (opened) setTimeout(() => opened?.matches(":open") || restore());
}

if (CSS.supports("appearance: base-select")) {
  const opens = (event) => event.key === " " || (event.altKey && event.key === "ArrowDown");
  window.addEventListener("pointerdown", prepare, true);
  window.addEventListener("keydown", (event) => opens(event) && prepare(event), true);
  for (const type of ["pointerup", "keyup"]) window.addEventListener(type, restoreIfClosed, true);
}
