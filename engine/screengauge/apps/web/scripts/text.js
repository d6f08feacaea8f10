// The text that is drawn, as pieces that each lie on one line, and then as whole lines.

const ICON_FONT = /^"?[^,]*(icon|symbols|awesome)/i,
  UNDRAWN = /[\p{Co}\p{Cf}\u0000-\u0008]/gu;
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+/gu;
const TYPED = new Set(["text", "search", "email", "url", "tel", "number", "password"]);
const PRESSED = new Set(["submit", "button", "reset"]);
const LEAST_FONT_PX = 4,
  LEAST_HEIGHT_SHOWN = 0.72,
  WIDEST_GAP = 0.7;
const BUILT_IN_WORDS = { submit: "Submit", reset: "Reset", file: "Choose File" };
let ruler;

/** Gives the words that an English browser draws on an input which has none of its own. */
function builtInWords(input) {
  const isBuiltIn = navigator.language.startsWith("en") && !input.hasAttribute("value");
  return (isBuiltIn && BUILT_IN_WORDS[input.type]) || "";
}

function isSecret({ element, tag, style }) {
  if (tag !== "input") return style.webkitTextSecurity !== "none";
  // A page may reveal a password by putting a plain field in its place.
  const labels = [...(element.labels ?? [])].map((label) => label.textContent);
  const { autocomplete, name, id, placeholder, ariaLabel } = element;
  const isNamedSo =
    TYPED.has(element.type) &&
    /passw|passphrase|\bpwd/i.test([autocomplete, name, id, placeholder, ariaLabel, ...labels].join(" "));
  return (
    element.type === "password" || passwords.has(element) || isNamedSo || style.webkitTextSecurity !== "none"
  );
}

function asDrawn(text, { textTransform }) {
  text = text.replace(UNDRAWN, "").replace(/\s+/g, " ").trim();
  if (textTransform === "capitalize")
    return text.replace(/(?<=^|[\s(-])\p{L}/gu, (letter) => letter.toUpperCase());
  return textTransform === "uppercase"
    ? text.toUpperCase()
    : textTransform === "lowercase"
      ? text.toLowerCase()
      : text;
}

function boxesOf(node, start, end) {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  const boxes = [...range.getClientRects()].filter((rect) => rect.width > 0.1).map(boxOf);
  // Text that ends in an ellipsis has two boxes: the whole, and the part that is drawn.
  const isTruncated = boxes.length === 2 && meet(...boxes) && isLevel(...boxes);
  return isTruncated ? [union(...boxes)] : boxes;
}

/** Lists a text node's words that are near the viewport, each with its place in the node and its box. */
function wordsOf(node, from, to, viewport) {
  const spans = [...node.data.slice(from, to).matchAll(WORD)].map((found) => [
    from + found.index,
    from + found.index + found[0].length,
  ]);
  let [first, beyond] = [0, spans.length];
  while (beyond - first > 64) {
    const middle = (first + beyond) >> 1;
    if (boxesOf(node, ...spans[middle])[0]?.[3] < 0) first = middle;
    else beyond = middle;
  }
  const words = [];
  for (const [start, end] of spans.slice(first)) {
    const boxes = boxesOf(node, start, end);
    if (boxes[0]?.[1] > viewport[3] * 2) break;
    if (boxes.length === 1) words.push({ start, end, box: boxes[0] });
    for (let at = start; boxes.length > 1 && at < Math.min(end, start + 2000);) {
      // It is broken over lines.
      const next = at + String.fromCodePoint(node.data.codePointAt(at)).length,
        box = boxesOf(node, at, next).at(-1);
      if (box) words.push({ start: at, end: next, box });
      at = next;
    }
  }
  return words;
}

/** Splits a text node into one piece for each line that it is on. */
function piecesOf(node, holder) {
  const { style, page } = holder,
    part = holder.closest((each) => each.style.display !== "contents");
  const ink = holder.element instanceof SVGElement ? style.fill : style.webkitTextFillColor;
  const hasInk = alphaOf(ink) * holder.opacity > LEAST_OPACITY || style.backgroundClip === "text";
  const isHidden = style.contentVisibility === "hidden" || parseFloat(style.fontSize) < LEAST_FONT_PX;
  if (!holder.isDrawn || !hasInk || isHidden || isSecret(holder) || ICON_FONT.test(style.fontFamily))
    return [];
  const start = node.data.search(/\S/),
    end = node.data.trimEnd().length,
    boxes = boxesOf(node, start, end);
  if (!boxes.some((box) => meet(box, part.innerClip))) return [];
  const spans = boxes.length === 1 ? [{ start, end, box: boxes[0] }] : [];
  for (const word of boxes.length > 1 ? wordsOf(node, start, end, page.viewport) : []) {
    const last = spans.at(-1),
      gap = last && Math.max(word.box[0] - last.box[2], last.box[0] - word.box[2]);
    if (last && isLevel(last.box, word.box) && gap < 1.5 * height(word.box))
      [last.end, last.box] = [word.end, union(last.box, word.box)];
    else spans.push(word);
  }
  return spans.map((span) => ({
    ...span,
    node,
    part,
    style,
    whole: span.box,
    box: meet(span.box, part.innerClip),
  }));
}

/** Places the text of a field, a drop-down or a button made of an input, to which the page gives no node. */
function fieldPiece(part) {
  const { element, tag, style } = part;
  let text = "";
  if (tag === "option") text = element.label;
  else if (tag === "select")
    text = element.multiple || element.size > 1 ? "" : (element.selectedOptions[0]?.label ?? "");
  else if (tag === "input" && PRESSED.has(element.type)) text = element.value || builtInWords(element);
  else if (tag === "textarea" || (tag === "input" && TYPED.has(element.type))) {
    const isHinted = element.matches(":placeholder-shown");
    const hint = isHinted && getComputedStyle(element, "::placeholder");
    if (isHinted) text = alphaOf(hint.color) * hint.opacity > LEAST_OPACITY ? element.placeholder : "";
    else text = isSecret(part) ? "" : element.value;
  }
  if (!text.trim() || text.includes("\n") || !part.isDrawn || alphaOf(style.color) <= LEAST_OPACITY)
    return [];
  ruler ??= new OffscreenCanvas(1, 1).getContext("2d");
  ruler.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  ruler.letterSpacing = style.letterSpacing === "normal" ? "0px" : style.letterSpacing;
  const size = ruler.measureText((text = asDrawn(text, style))),
    [scaleX, scaleY] = part.scale,
    room = part.inside(true);
  const wide = size.width * scaleX,
    tall = (size.fontBoundingBoxAscent + size.fontBoundingBoxDescent) * scaleY;
  if (tag === "select" && style.appearance !== "none") room[0] += 4 * scaleX;
  if (wide > width(room) + 1) return [];
  const isRight =
    /right/.test(style.textAlign) || style.textAlign === (style.direction === "rtl" ? "start" : "end");
  const left = room[0] + (width(room) - wide) * (/center/.test(style.textAlign) ? 0.5 : isRight ? 1 : 0);
  const top =
    room[1] +
    ((tag === "textarea" ? parseFloat(style.lineHeight) * scaleY || tall : height(room)) - tall) / 2;
  const whole = [left, top, left + wide, top + tall];
  return [{ text, part, style, whole, box: meet(whole, part.clip), isField: true }];
}

/** Gives a piece its text, which is only its whole words that show. Gives null if there are none. */
function legible(piece) {
  const { box, whole, node, part } = piece;
  if (!box || height(box) < Math.max(LEAST_HEIGHT_SHOWN * height(whole), LEAST_FONT_PX)) return null;
  const isCut = width(box) < width(whole) - 1.5;
  if (isCut) {
    if (!node) return null;
    const dots =
      part.closest((each) => each.style.display !== "inline").style.textOverflow === "ellipsis"
        ? height(box)
        : 0;
    const shown = wordsOf(node, piece.start, piece.end, part.page.viewport).filter(
      (word) => word.box[0] >= box[0] - 1 && word.box[2] <= box[2] + 1 - dots,
    );
    if (!shown.length) return null;
    [piece.start, piece.end, piece.isCut] = [shown[0].start, shown.at(-1).end, true];
    piece.box = meet(box, shown.map((word) => word.box).reduce(union));
  }
  piece.text ??= asDrawn(node.data.slice(piece.start, piece.end), piece.style);
  piece.block = piece.isField
    ? part
    : part.closest((each) => each.tag === "text" || !/^(inline|contents|ruby)$/.test(each.style.display));
  return piece.text && piece.box ? piece : null;
}

/** Joins the pieces that follow each other on a line of one block. */
function linesOf(pieces) {
  const lines = [];
  for (const { text, box, block, part, isCut } of pieces) {
    const last = lines.at(-1),
      gap = last && Math.max(box[0] - last.box[2], last.box[0] - box[2]);
    if (last?.block === block && isLevel(last.box, box) && gap < WIDEST_GAP * height(box) && gap > -2) {
      last.text += (gap > 0.1 * height(box) ? " " : "") + text;
      last.box = union(last.box, box);
      last.isCut ||= isCut;
    } else lines.push({ text, box, block, part, isCut });
  }
  return lines;
}
