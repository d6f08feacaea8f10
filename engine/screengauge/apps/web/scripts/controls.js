// Which parts of a page are controls, what they are called, and what a click on each would do.

const ROLES = new Set(
  "button link tab menuitem menuitemcheckbox menuitemradio option checkbox radio switch textbox searchbox combobox slider spinbutton treeitem".split(
    " ",
  ),
);
const INPUT_ROLES = {
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  submit: "button",
  button: "button",
  reset: "button",
  image: "button",
  file: "button",
  color: "button",
};
const TAG_ROLES = { button: "button", summary: "button", textarea: "textbox", option: "option" };
const FIELD_ROLES = new Set(["textbox", "searchbox", "combobox", "spinbutton", "slider"]);
const TOOLTIPS = [
  "title",
  "data-tooltip",
  "data-tooltip-content",
  "data-bs-original-title",
  "data-original-title",
  "data-tippy-content",
];
const SENDS =
  "[download], [data-method], [data-turbo-method], [data-confirm], [hx-post], [hx-put], [hx-patch], [hx-delete]";
const DECLARES_MORE =
  "summary, [role=tab], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded], [popovertarget], [commandfor]";
const DRAWN_BY_THE_BROWSER = new Set(["svg", "input", "select", "textarea", "summary", "progress", "meter"]);
const TALLEST_GUESS_PX = 100,
  WIDEST_MARK_PX = 48;

const tidy = (text) => (text ?? "").replace(UNDRAWN, "").replace(/\s+/g, " ").trim();
const inputOf = ({ element, tag }) => (tag === "label" && element.control) || element;
const isToggle = (element) => element?.localName === "input" && ["checkbox", "radio"].includes(element.type);

function declaredRole({ element, tag }) {
  const role = element.getAttribute("role")?.trim().split(" ")[0];
  if (ROLES.has(role)) return role;
  if (tag === "input") return INPUT_ROLES[element.type] ?? "textbox";
  if (tag === "select") return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" && (element.hasAttribute("href") || element.hasAttribute("xlink:href"))) return "link";
  if (element.matches("[aria-haspopup]:not([aria-haspopup=false])"))
    return element.closest("[role=menu]") ? "menuitem" : "button";
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
  return Object.hasOwn(TAG_ROLES, tag) ? TAG_ROLES[tag] : null;
}

/** Gives a part's role. One that only the pointer's shape or a listener marks as a control is "generic". */
function roleOf(part) {
  const { element, tag, parent, style, page } = part,
    declared = declaredRole(part);
  if (declared) return declared;
  if (tag === "label" && element.control) {
    // A checkbox with a look of its own hides the input, and takes its clicks on the label.
    const input = page.parts.get(element.control);
    const shows =
      input?.isDrawn && meet(input.box, input.clip) && area(input.box) > 16 && input.style.clip === "auto";
    if (shows) return null;
    return isToggle(element.control)
      ? element.control.type
      : element.control.type === "file"
        ? "button"
        : null;
  }
  if (!parent || tag === "body" || parent.closest((each) => each.role && each.role !== "generic"))
    return null;
  if (LANDMARKS.has(containerRole(part))) return null;
  if (style.cursor === "pointer" && parent.style.cursor !== "pointer") return "generic";
  const isHandled = (listening.has(element) || element.onclick) && height(part.box) <= TALLEST_GUESS_PX;
  return isHandled && !["ul", "ol", "table", "form"].includes(tag) ? "generic" : null;
}

function isDisabled(part) {
  const { element, parent } = part;
  const hasClass = (each) => /(^|[\s-])disabled(\s|$)/.test(each.element.getAttribute("class"));
  // The class of something larger, such as "scroll-disabled", says nothing of the controls in it.
  const isWrapped = parent && height(parent.box) < 2 * height(part.box);
  return (
    inputOf(part).matches(":disabled") ||
    [element, parent?.element].some((each) => each?.ariaDisabled === "true") ||
    hasClass(part) ||
    (isWrapped && hasClass(parent))
  );
}

/** Tells whether a part draws anything of its own. The pixels cannot tell that over a picture or a gradient. */
function paints(part) {
  const { element, tag, style } = part;
  if (!part.isDrawn) return false;
  const hasBorder = (side) => parseFloat(style[`border${side}Width`]) && alphaOf(style[`border${side}Color`]);
  const hasText = [...element.childNodes].some((node) => node instanceof Text && /\S/.test(node.data));
  return (
    PICTURES.has(tag) ||
    DRAWN_BY_THE_BROWSER.has(tag) ||
    alphaOf(style.backgroundColor) > 0 ||
    style.backgroundImage !== "none" ||
    style.boxShadow !== "none" ||
    ["Left", "Top", "Right", "Bottom"].some(hasBorder) ||
    (hasText && alphaOf(style.webkitTextFillColor) > 0) ||
    ["::before", "::after"].some((name) => getComputedStyle(element, name).content !== "none")
  );
}

/** Finds the square that a label draws to its left, outside its own box, in place of a hidden checkbox. */
function drawnMarkOf(part) {
  if (part.tag !== "label" || getComputedStyle(part.element, "::before").position !== "absolute") return null;
  const [left, top, , bottom] = part.box;
  const beside = meet([left - WIDEST_MARK_PX, top - 4, left - 1, bottom + 4], part.page.viewport);
  return beside && hitExtent(part, beside);
}

/** Gives a control's boxes: one for each line of a link that wraps. */
function extentOf(part) {
  const { element, style, page } = part;
  if (style.display !== "inline" && area(part.box)) return [part.box];
  const held = [...element.querySelectorAll("*")].map((each) => page.parts.get(each));
  const solid = held.filter(
    (each) =>
      each &&
      area(each.box) > 1 &&
      each.isDrawn &&
      (each.style.display !== "inline" || ["img", "svg"].includes(each.tag)),
  );
  const lines = [];
  for (const box of [...element.getClientRects()].map(boxOf).filter(area)) {
    if (lines.length && isLevel(lines.at(-1), box)) lines.push(union(lines.pop(), box));
    else lines.push(box);
  }
  // An inline box is only as tall as its text, whatever pictures or blocks it holds.
  for (const { box } of solid.filter(
    (each) => !lines.length || each.style.position === "static" || each.style.position === "relative",
  )) {
    const line = lines.findIndex((each) => meet(each, box));
    if (line < 0) lines.push(box);
    else lines[line] = union(lines[line], box);
  }
  return lines;
}

/** Lists what might be controls, each with a subject for every one of its boxes. */
function candidatesOf(page) {
  const candidates = [];
  for (const part of page.parts.values()) {
    if (!meet(part.box, page.viewport) && (area(part.box) || part.tag !== "a")) continue;
    if (!(part.role = roleOf(part)) || !part.isDrawn) continue;
    const labels = [...(part.element.labels ?? [])].map((label) => page.parts.get(label)).filter(Boolean);
    const owns = (other) =>
      part.holds(other) ||
      other.element === part.element.control ||
      labels.some((label) => label.holds(other));
    const wholes = [...extentOf(part), drawnMarkOf(part)].filter(Boolean);
    const isOff = isDisabled(part);
    const subjects = wholes.map((whole) => ({ part, owns, isOff, whole, box: meet(whole, part.clip) }));
    candidates.push({ part, labels, subjects, isOff });
  }
  return candidates;
}

function referred(part, attribute) {
  const ids = part.element.getAttribute(attribute)?.trim().split(/\s+/) ?? [];
  return ids.map((id) => part.element.getRootNode().getElementById(id)).filter(Boolean);
}

/** Gives what a control is called, whether or not that is drawn. */
function nameOf(part) {
  const { element, parent } = part,
    isField = FIELD_ROLES.has(part.role);
  const tooltip = (each) => TOOLTIPS.map((name) => each?.getAttribute(name)).find(tidy);
  const inner = element.querySelector("[alt]:not([alt='']), [aria-label], [title]");
  const isWrapper = parent && area(parent.box) < 2 * area(part.box);
  const names = [
    referred(part, "aria-labelledby")
      .map((each) => each.textContent)
      .join(" "),
    element.ariaLabel,
    element.getAttribute("alt"),
    tooltip(element),
    element.labels?.[0]?.contains(element) && isField ? "" : element.labels?.[0]?.textContent,
    isField
      ? element.getAttribute("placeholder")
      : inner && (inner.getAttribute("alt") || inner.ariaLabel || tooltip(inner)),
    isField || element.querySelector("style, script, textarea")
      ? ""
      : element.textContent.slice(0, 300).replaceAll("_", " "),
    isWrapper && (parent.element.ariaLabel || tooltip(parent.element)),
  ];
  return tidy(
    names
      .find((name) => name && /[\p{L}\p{N}]/u.test(name))
      ?.trim()
      .split("\n")[0],
  );
}

/** Says what a click does: "link", "opens" if the page says so, "unknown", or "" if it enters or sends something. */
function effectOf({ element, tag, role }) {
  const sends =
    element.form &&
    ["submit", "reset", "image"].includes(element.type) &&
    !element.hasAttribute("popovertarget");
  if (sends || element.matches(SENDS) || ["select", "option", "label", "textarea"].includes(tag)) return "";
  if (tag === "input" && element.type !== "button") return "";
  const href = tag === "a" ? (element.getAttribute("href") ?? "").trim() : "";
  if (element.matches(DECLARES_MORE) && (!href || /^(#|javascript:)/i.test(href))) return "opens";
  if (href && !/^(#(?![/!])|javascript:)/i.test(href)) return "link";
  if (href.length > 1 && href[0] === "#" && document.getElementById(href.slice(1))?.checkVisibility())
    return "";
  const isSwitch = element.hasAttribute("aria-pressed") || element.hasAttribute("aria-checked");
  return !isSwitch && ["button", "link", "menuitem", "treeitem", "generic"].includes(role) ? "unknown" : "";
}

/** Names a control by what no view changes. An id with digits may be made afresh at each load. */
function keyOf(part, name, href) {
  const element = inputOf(part);
  const ids = ["id", "name"].map((attribute) => element.getAttribute(attribute));
  const id = element.getAttribute("data-testid") || ids.find((each) => /^[A-Za-z_.-]{2,60}$/.test(each ?? ""));
  const row = part.parent?.closest(isRow),
    first = row && [...row.element.children].find((cell) => tidy(cell.textContent));
  const value = element.type === "radio" ? element.value : "";
  return [
    id ?? `${part.role} ${name} ${href.replace(/^\w+:\/\/[^/]*|\?.*/g, "")}`,
    value,
    tidy(first?.textContent).slice(0, 40),
  ].join("|");
}
