// The page as it is drawn: its nodes through shadow roots and slots, their boxes, and what clips them.
// A box is [left, top, right, bottom] in CSS pixels of the viewport.

const LEAST_OPACITY = 0.15;

const boxOf = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
const width = (box) => box[2] - box[0];
const height = (box) => box[3] - box[1];
const area = (box) => (box ? width(box) * height(box) : 0);
const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const union = (a, b) => [
  Math.min(a[0], b[0]),
  Math.min(a[1], b[1]),
  Math.max(a[2], b[2]),
  Math.max(a[3], b[3]),
];
const isLevel = (a, b) => Math.min(a[3], b[3]) - Math.max(a[1], b[1]) > 0.5 * Math.min(height(a), height(b));
const isListInPage = (select) => getComputedStyle(select).appearance === "base-select" && select.matches(":open");
const shadowOf = (element) => element.shadowRoot ?? shadows.get(element);

/** Gives what two boxes share, or null if that is under a pixel across. */
function meet(a, b) {
  if (!a || !b) return null;
  const box = [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  return width(box) >= 1 && height(box) >= 1 ? box : null;
}

function alphaOf(colour) {
  const found = /^rgba\(.*,\s*([\d.]+)\)$|\/\s*([\d.]+)\)$/.exec(colour);
  return found ? Number(found[1] ?? found[2]) : 1;
}

/** An element as it is laid out. What costs time is worked out only when it is asked for. */
class Part {
  #style;
  #opacity;
  #clip;
  #innerClip;

  constructor(element, parent, order, page) {
    Object.assign(this, { element, parent, order, page, last: order, tag: element.localName });
    this.box = boxOf(element.getBoundingClientRect());
  }

  get style() {
    return (this.#style ??= getComputedStyle(this.element));
  }

  holds(other) {
    return Boolean(other) && this.order <= other.order && other.order <= this.last;
  }

  /** Itself and all that it holds. */
  get subtree() {
    return this.page.inOrder.slice(this.order, this.last + 1);
  }

  closest(test) {
    let part = this;
    while (part && !test(part)) part = part.parent;
    return part;
  }

  get isOnTop() {
    const isInOpenList = this.tag === "option" && this.parent.tag === "select" && isListInPage(this.parent.element);
    return isInOpenList || this.element.matches(":modal, :popover-open");
  }

  get opacity() {
    if (this.#opacity === undefined) {
      const { opacity, filter } = this.style;
      const faded = /opacity\(([\d.]+)\)/.exec(filter)?.[1] ?? 1,
        blur = /blur\(([\d.]+)px/.exec(filter)?.[1] ?? 0;
      const outer = this.parent && !this.isOnTop ? this.parent.opacity : 1;
      this.#opacity = blur >= 3 ? 0 : opacity * faded * outer;
    }
    return this.#opacity;
  }

  get isDrawn() {
    return this.style.visibility === "visible" && this.opacity > LEAST_OPACITY;
  }

  /** How much transforms and zoom enlarge it, along each axis. */
  get scale() {
    const { offsetWidth, offsetHeight } = this.element;
    const ratio = (drawn, laid) => (laid && Math.abs(drawn - laid) > 1 ? drawn / laid : 1);
    return [ratio(width(this.box), offsetWidth), ratio(height(this.box), offsetHeight)];
  }

  /** Gives its box inside its borders and, with `padded`, inside its padding too. */
  inside(padded) {
    const [x, y] = this.scale,
      style = this.style;
    const inset = (side) =>
      parseFloat(style[`border${side}Width`]) + (padded ? parseFloat(style[`padding${side}`]) : 0);
    const [left, top, right, bottom] = this.box;
    return [
      left + x * inset("Left"),
      top + y * inset("Top"),
      right - x * inset("Right"),
      bottom - y * inset("Bottom"),
    ];
  }

  /** Where it can show. Ancestors between a positioned element and its containing block do not clip it. */
  get clip() {
    if (this.#clip === undefined) {
      const { position } = this.style;
      const pins = ({ style }) =>
        style.transform !== "none" ||
        style.translate !== "none" ||
        style.filter !== "none" ||
        /paint|layout|strict|content/.test(style.contain);
      let holder = this.parent;
      if (position === "absolute")
        holder = holder?.closest((part) => part.style.position !== "static" || pins(part));
      if (position === "fixed") holder = holder?.closest(pins);
      this.#clip = holder && !this.isOnTop ? holder.innerClip : this.page.viewport;
    }
    return this.#clip;
  }

  /** Where what it holds can show. */
  get innerClip() {
    if (this.#innerClip === undefined) {
      const { overflowX, overflowY, display, contain } = this.style;
      const isViewport = !this.parent || (this.tag === "body" && this.parent.style.overflow === "visible");
      const isContained = /paint|strict|content/.test(contain);
      const [x, y] = [overflowX, overflowY].map((overflow) => overflow !== "visible" || isContained);
      this.#innerClip = this.clip;
      if ((x || y) && !isViewport && (this.tag === "svg" || !["inline", "contents"].includes(display))) {
        const edges = this.inside(false).map((edge, i) =>
          (i % 2 ? y : x) ? edge : i < 2 ? -Infinity : Infinity,
        );
        this.#innerClip = meet(this.clip, edges);
      }
    }
    return this.#innerClip;
  }
}

class Layout {
  /** Whether the window is larger than the screen, which then shows only its top left. */
  isCropped = window === top && (innerWidth > screen.width + 1 || innerHeight > screen.height + 1);
  viewport = this.isCropped ? [0, 0, screen.width, screen.height] : [0, 0, innerWidth, innerHeight];
  corner = this.isCropped ? [scrollX, scrollY] : null;
  roots = [document];
  parts = new Map();
  inOrder = [];
  inView = [];
  texts = [];

  constructor() {
    if (document.documentElement) this.#add(document.documentElement, null);
    /** What may lie on top of something else. */
    this.floating = this.inView.filter(
      ({ style }) =>
        style.position !== "static" ||
        style.transform !== "none" ||
        style.translate !== "none" ||
        style.zIndex !== "auto" ||
        style.gridRowStart !== "auto" ||
        style.margin.includes("-"),
    );
  }

  #add(element, parent) {
    const part = new Part(element, parent, this.parts.size, this);
    const isFlat = !width(part.box) || !height(part.box),
      isInView = meet(part.box, this.viewport);
    if ((isFlat || isInView) && !element.checkVisibility() && part.style.display !== "contents") return;
    this.parts.set(element, part);
    this.inOrder.push(part);
    if (isInView) this.inView.push(part);
    for (let child of this.#childrenOf(part)) {
      if (child.nodeType === Node.ELEMENT_NODE) this.#add(child, part);
      else if (child.nodeType === Node.TEXT_NODE && (isInView || isFlat) && /\S/.test(child.data))
        this.texts.push([child, part]);
    }
    part.last = this.parts.size - 1;
  }

  #childrenOf({ element, tag }) {
    const shadow = shadowOf(element);
    if (shadow) {
      this.roots.push(shadow);
      holdAnimations(shadow);
      return shadow.childNodes;
    }
    if (tag === "slot" && element.assignedNodes().length) return element.assignedNodes();
    if (tag === "details" && !element.open) return element.querySelectorAll(":scope > summary");
    const isDropDown = tag === "select" && !element.multiple && element.size < 2;
    if (isDropDown) return isListInPage(element) ? element.querySelectorAll("option") : [];
    return ["textarea", "option", "canvas", "video", "iframe"].includes(tag) ? [] : element.childNodes;
  }
}
