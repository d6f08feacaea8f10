// What holds a control, named by text that shows: its row, its card or section, its dialog or its part of the page.

const CONTAINER_TAGS = {
  dialog: "dialog",
  nav: "navigation",
  aside: "complementary",
  header: "banner",
  footer: "contentinfo",
  article: "article",
};
const LANDMARKS = new Set(
  "dialog alertdialog menu menubar toolbar tablist navigation complementary banner contentinfo".split(" "),
);
const TALLEST_ROW_PX = 160;

const containerRole = ({ element, tag }) => element.getAttribute("role") ?? CONTAINER_TAGS[tag];
const isHeading = ({ element, tag }) =>
  /^(h[1-6]|legend|caption|summary)$/.test(tag) || element.getAttribute("role") === "heading";

/** Tells whether a part is a row: of a table, of a list, or one of several alike that lie one above another. */
function isRow(part) {
  const { element, tag, box, page } = part;
  if (part.isRow === undefined) {
    const siblings = [element.previousElementSibling, element.nextElementSibling].map((each) =>
      page.parts.get(each),
    );
    const isAlike = (other) =>
      other?.tag === tag && other.element.classList[0] === element.classList[0] && !isLevel(other.box, box);
    const isWide = width(box) > 3 * height(box) && element.children.length > (tag === "li" ? 0 : 1);
    const isDeclared = tag === "tr" || element.getAttribute("role") === "row";
    part.isRow =
      height(box) <= TALLEST_ROW_PX && (isDeclared || (isWide && tag !== "p" && siblings.some(isAlike)));
  }
  return part.isRow;
}

class Containers {
  #counts = new Map();

  constructor(lines, pieces) {
    Object.assign(this, { lines, pieces });
    for (const { text } of lines) this.#counts.set(text, (this.#counts.get(text) ?? 0) + 1);
  }

  of(control, box) {
    const found = [];
    for (let part = control.parent; part?.parent && part.tag !== "body"; part = part.parent) {
      let role = containerRole(part);
      const isPageEdge = ["banner", "contentinfo"].includes(role);
      if (
        isPageEdge &&
        part.parent.closest((each) => /^(article|aside|main|nav|section|dialog)$/.test(each.tag))
      )
        role = null;
      const extent = meet(part.box, part.page.viewport) ?? box;
      const row = isRow(part) && this.#rowName(part, control, box),
        title = !row && this.#title(part, control);
      const isHeader =
        part.tag === "tr" && [...part.element.children].every((cell) => cell.localName === "th");
      if (isHeader && part.element.rowIndex === 0) found.push({ role: "rowgroup", name: "", box: extent });
      else if (row) found.push({ role: "row", name: row, box: extent });
      else if (LANDMARKS.has(role))
        found.push({ role, name: role.endsWith("dialog") ? title : "", box: extent });
      else if (title) found.push({ role: role === "article" ? role : "region", name: title, box: extent });
    }
    return found;
  }

  #within(part) {
    return (part.lines ??= this.lines.filter((line) => part.holds(line.part) || line.block === part));
  }

  /** Names a row by its first words that the screen has only once, with its column's heading if they are a number. */
  #rowName(row, control, box) {
    const isTable = row.tag === "tr" || row.element.getAttribute("role") === "row";
    const isOnButton = (line) => line.part.closest((each) => each.role === "button" && !each.holds(row));
    for (const line of this.#within(row)) {
      if (!isTable && isOnButton(line)) continue;
      const beside = this.pieces.filter(
        (each) => each.block === line.block && isLevel(each.box, line.box) && !control.holds(each.part),
      );
      const { text, isCut } = meet(line.box, box) ? (linesOf(beside)[0] ?? { text: "" }) : line;
      const isUsable =
        /[\p{L}\p{N}]/u.test(text) && text.length <= 50 && !isCut && this.#counts.get(line.text) === 1;
      if (!isUsable || (!isTable && !isLevel(line.box, box))) continue;
      if (/\p{L}/u.test(text)) return text.replace(/[\s:|,(-]+$/, "");
      const cell = line.part.closest((each) => each.parent === row);
      const head = row.page.parts.get(row.element.closest("table")?.rows[0]);
      const above =
        cell &&
        head !== row &&
        head &&
        this.#within(head).find(
          (each) => cell.box[0] <= centre(each.box)[0] && centre(each.box)[0] < cell.box[2],
        );
      const heading = above && above.part.closest((each) => each.tag === "th")
        ? above.text.replace(/[^\p{L}\s]/gu, "").trim()
        : "";
      if (heading || text.length > 2) return `${heading.toLowerCase()} ${text}`.trim();
    }
    return "";
  }

  /** Gives the heading with which a part starts, unless a later one has taken over before the control. */
  #title(part, control) {
    const headingOf = (line) => (line.heading ??= line.part.closest(isHeading) ?? false);
    const lines = this.#within(part),
      heading = lines.length && headingOf(lines[0]);
    if (
      !heading ||
      !part.holds(heading) ||
      heading === part ||
      heading.holds(control) ||
      heading.order > control.order
    )
      return "";
    const later = lines.filter((line) => headingOf(line) && headingOf(line) !== heading);
    if (later.some((line) => headingOf(line).tag === heading.tag)) return "";
    return this.#counts.get(lines[0].text) === 1 ? lines[0].text.replace(/[\s\u00b6:#]+$/, "") : "";
  }
}
