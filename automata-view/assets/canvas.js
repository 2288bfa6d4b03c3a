// A diagram viewport that pans and zooms by mouse, touch and keyboard.

import { getElement } from "./dom.js";

const ZOOM_STEP = 1.25;
const PAN_STEP_PIXELS = 60;
/** The maximum scale at which a small diagram is fitted to the viewport. */
const MAX_FIT_SCALE = 1.5;
/** The scale at which a diagram's 13 px text is a little larger than 11 px. */
export const MIN_READABLE_SCALE = 0.86;
const FRAME_MARGIN_PIXELS = 8;
/** A pointer that moves fewer pixels than this is clicking, not dragging. */
const DRAG_THRESHOLD_PIXELS = 4;

export class Canvas {
  element = getElement("canvas");
  #x = 0;
  #y = 0;
  #scale = 1;
  /** Whether the user chose the scale, in which case `frameElements` keeps it. */
  #isZoomed = false;
  #resetView;
  /** @type {Map<number, {x: number, y: number}>} The positions of the pressed pointers, by id. */
  #pointers = new Map();

  /**
   * @param {boolean} pansWithoutShift Whether the arrow keys pan without Shift.
   * @param {() => void} [resetView] Positions a new or resized diagram. By default it is fitted.
   */
  constructor(pansWithoutShift, resetView) {
    this.#resetView = resetView ?? (() => this.fitToViewport());
    this.element.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    this.element.addEventListener("pointerdown", ({ pointerId, x, y }) => {
      this.#pointers.set(pointerId, { x, y });
    });
    this.element.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    for (const type of /** @type {const} */ (["pointerup", "pointercancel"]))
      window.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    this.element.addEventListener("keydown", (event) =>
      this.#handleKeyDown(event, pansWithoutShift),
    );
    getElement("zoom-in").onclick = () => this.#zoomBy(ZOOM_STEP);
    getElement("zoom-out").onclick = () => this.#zoomBy(1 / ZOOM_STEP);
    getElement("fit").onclick = () => this.fitToViewport();
    new ResizeObserver(this.#resetView).observe(this.element);
  }

  /** @param {Node | null} diagram */
  showDiagram(diagram) {
    this.element.replaceChildren(diagram ?? "");
    this.#resetView();
  }

  /** @returns {number} */
  computeFitScale() {
    const svg = this.element.querySelector("svg");
    if (!svg) return 1;
    const { clientWidth, clientHeight } = this.element;
    const [width, height] = [svg.width.baseVal.value, svg.height.baseVal.value];
    return Math.min(clientWidth / width, clientHeight / height, MAX_FIT_SCALE);
  }

  fitToViewport() {
    this.#isZoomed = false;
    this.#scale = this.computeFitScale();
    this.#centreOn([]);
  }

  /**
   * Shows `elements`, or else the start state, at a readable scale or at the one that the user chose.
   * @param {Element[]} elements The most important first.
   * @param {number} minScale The scale below which the diagram is not readable.
   */
  frameElements(elements, minScale) {
    if (!this.#isZoomed) this.#scale = Math.max(this.computeFitScale(), minScale);
    this.#centreOn(elements.length > 0 ? elements : [...this.element.querySelectorAll(".start")]);
  }

  /**
   * Centres as many of `elements` as fit, without panning beyond the edges of the diagram.
   * @param {Element[]} elements
   */
  #centreOn(elements) {
    const svg = this.element.querySelector("svg");
    this.element.classList.remove("clipped");
    if (!svg) return;
    this.#setOffset(0, 0);
    const [diagram, viewport] = [svg.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const boxes = elements.map((element) => element.getBoundingClientRect());
    /**
     * @param {"x" | "y"} axis
     * @param {"width" | "height"} size
     */
    const computeOffset = (axis, size) => {
      const slack = viewport[size] - diagram[size];
      if (slack >= -1 || boxes.length === 0) return slack / 2;
      this.element.classList.add("clipped");
      let [low, high] = [boxes[0][axis], boxes[0][axis] + boxes[0][size]];
      for (const box of boxes) {
        const [newLow, newHigh] = [Math.min(low, box[axis]), Math.max(high, box[axis] + box[size])];
        if (newHigh - newLow <= viewport[size] - FRAME_MARGIN_PIXELS)
          [low, high] = [newLow, newHigh];
      }
      return Math.min(0, Math.max(slack, viewport[size] / 2 - (low + high) / 2 + diagram[axis]));
    };
    this.#setOffset(computeOffset("x", "width"), computeOffset("y", "height"));
  }

  /**
   * Pans to `element` if its centre is outside the viewport.
   * @param {Element} element
   */
  panIntoView(element) {
    const [bounds, viewport] = [
      element.getBoundingClientRect(),
      this.element.getBoundingClientRect(),
    ];
    const dx = viewport.x + viewport.width / 2 - (bounds.x + bounds.width / 2);
    const dy = viewport.y + viewport.height / 2 - (bounds.y + bounds.height / 2);
    if (Math.abs(dx) > viewport.width / 2 || Math.abs(dy) > viewport.height / 2)
      this.#panBy(dx, dy);
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #setOffset(x, y) {
    [this.#x, this.#y] = [x, y];
    const svg = this.element.querySelector("svg");
    if (svg) svg.style.transform = `translate(${x}px, ${y}px) scale(${this.#scale})`;
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  #panBy(dx, dy) {
    this.#setOffset(this.#x + dx, this.#y + dy);
  }

  /**
   * Multiplies the scale by `factor`, keeping the point (`x`, `y`) fixed.
   * @param {number} factor
   */
  #zoomBy(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    this.#scale *= factor;
    this.#isZoomed = true;
    this.#setOffset(x + (this.#x - x) * factor, y + (this.#y - y) * factor);
  }

  /** @param {WheelEvent} event */
  #handleWheel(event) {
    event.preventDefault();
    const viewport = this.element.getBoundingClientRect();
    this.#zoomBy(ZOOM_STEP ** (-event.deltaY / 100), event.x - viewport.x, event.y - viewport.y);
  }

  /**
   * Pans with one pointer. With two, it also zooms by the change in their distance.
   * @param {PointerEvent} event
   */
  #handlePointerMove({ pointerId, buttons, x, y }) {
    if (buttons === 0) this.#pointers.delete(pointerId);
    const previous = this.#pointers.get(pointerId);
    if (!previous) return;
    const [dx, dy] = [x - previous.x, y - previous.y];
    const isDragging = this.element.hasPointerCapture(pointerId);
    if (!isDragging && Math.hypot(dx, dy) <= DRAG_THRESHOLD_PIXELS) return;
    // Capturing also keeps the drag from ending in a click on a state.
    this.element.setPointerCapture(pointerId);
    this.#pointers.set(pointerId, { x, y });
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    if (!other) return this.#panBy(dx, dy);
    const [before, after] = [previous, { x, y }].map((point) =>
      Math.max(1, Math.hypot(point.x - other.x, point.y - other.y)),
    );
    const viewport = this.element.getBoundingClientRect();
    this.#panBy(dx / 2, dy / 2);
    this.#zoomBy(after / before, (x + other.x) / 2 - viewport.x, (y + other.y) / 2 - viewport.y);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {boolean} pansWithoutShift
   */
  #handleKeyDown(event, pansWithoutShift) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key.startsWith("Arrow") && !pansWithoutShift && !event.shiftKey) return;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.#zoomBy(ZOOM_STEP),
      "=": () => this.#zoomBy(ZOOM_STEP),
      "-": () => this.#zoomBy(1 / ZOOM_STEP),
      0: () => this.fitToViewport(),
      ArrowLeft: () => this.#panBy(PAN_STEP_PIXELS, 0),
      ArrowRight: () => this.#panBy(-PAN_STEP_PIXELS, 0),
      ArrowUp: () => this.#panBy(0, PAN_STEP_PIXELS),
      ArrowDown: () => this.#panBy(0, -PAN_STEP_PIXELS),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
