// Icons and small helpers that the three apps share.

const ICONS = {
  archive: "M3 4h18v4H3zM5 8v12h14V8M10 12h4",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v6M14 11v6",
  close: "M6 6l12 12M18 6L6 18",
  exit: "M10 4H4v16h6M9 12h12M17 8l4 4-4 4",
  forward: "M15 6l6 5-6 5M21 11H9c-4 0-6 3-6 8",
  pencil: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  reply: "M9 6l-6 5 6 5M3 11h12c4 0 6 3 6 8",
  star: "M12 3l2.8 6 6.2.7-4.6 4.4 1.2 6.4L12 17.3l-5.6 3.2 1.2-6.4L3 9.7 9.2 9z",
};

const $ = (selector) => document.querySelector(selector);
const field = (ref) => $(`[data-ref="${ref}"]`);
const asHtml = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);

function icon(name) {
  return `<svg viewBox="0 0 24 24" width="20" height="20" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;
}

function showDialog(title, body) {
  $("#overlay").innerHTML = `<div class="backdrop"><div role="dialog" aria-modal="true" aria-label="${title}">
    <header><h2>${title}</h2><button class="icon" data-ref="close" aria-label="Close" onclick="closeDialog()">
    ${icon("close")}</button></header>${body}</div></div>`;
}

function closeDialog() {
  $("#overlay").innerHTML = "";
}
