// Drawing, moving, resizing and deleting the boxes of one picture. See templates/fire/_box_buttons.html.

import { hazardBox, placeBox } from "./boxes.js";
import { byId, make } from "./elements.js";
import { isShortcut } from "./keyboard_shortcuts.js";

const CORNERS = ["left top", "right top", "left bottom", "right bottom"];
const EDGES = ["left", "top", "right", "bottom"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** On the screen. A smaller box is a slip of the hand, and zooming in allows a smaller one. */
const MIN_SIDE_PX = 3;
const KEY_STEP_PX = 4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const area = ({ left, top, right, bottom }) => (right - left) * (bottom - top);
const sameBox = (one, other) => ["label", ...EDGES].every((field) => one[field] === other[field]);

/** The box with these edges shifted. All four move it whole, and it stays within the picture. */
function shifted(box, edges, across, down) {
  if (edges === EDGES) [across, down] = [clamp(across, -box.left, 1 - box.right), clamp(down, -box.top, 1 - box.bottom)];
  const [left, top, right, bottom] = EDGES.map((edge, place) => clamp(box[edge] + (edges.includes(edge) ? [across, down][place % 2] : 0), 0, 1));
  return { label: box.label, left: Math.min(left, right), top: Math.min(top, bottom), right: Math.max(left, right), bottom: Math.max(top, bottom) };
}

export class BoxEditor {
  #layer = byId("boxes");
  #tools = [...document.querySelectorAll("[data-draw]")];
  #boxes = [];
  #predicted = [];
  #selected = null;
  /** The label of the box that the next drag draws, if a tool is on. */
  #tool = null;
  #drag = null;

  /** `onChange` gets all the boxes after each edit. `mayEdit` says whether a button may act now. */
  constructor(onChange, mayEdit = () => true) {
    this.onChange = onChange;
    this.readOnly = !this.#tools.length;
    if (this.readOnly) return;
    for (const button of this.#tools) button.addEventListener("click", () => this.#chooseTool(this.#tool === button.dataset.draw ? null : button.dataset.draw));
    byId("accept-boxes").addEventListener("click", () => mayEdit() && this.#change([...this.#boxes, ...this.#acceptable()]));
    byId("delete-box").addEventListener("click", () => mayEdit() && this.#change(this.#boxes.filter((box) => box !== this.#selected)));
    this.#layer.addEventListener("pointerdown", (event) => this.#press(event));
    this.#layer.addEventListener("pointermove", (event) => this.#move(event));
    this.#layer.addEventListener("pointerup", () => this.#release());
    this.#layer.addEventListener("pointercancel", () => this.#cancel());
    addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#cancel();
      if (event.key === "Backspace" && isShortcut(event)) byId("delete-box").click();
    });
  }

  get dragging() {
    return Boolean(this.#drag);
  }

  /** Show a person's boxes, and the model's. Any drag is given up, as it may be for another picture. */
  show(boxes, predicted) {
    const selected = this.#selected && boxes.find((box) => sameBox(box, this.#selected));
    [this.#boxes, this.#predicted, this.#selected, this.#drag] = [boxes, predicted, selected ?? null, null];
    this.#render();
  }

  /** Offer no tool for fire boxes, and accept none of the model's. */
  allowFire(allowed) {
    if (this.readOnly) return;
    byId("draw-fire").disabled = !allowed;
    if (!allowed && this.#tool === "fire") this.#chooseTool(null);
    this.#showSelection();
  }

  /** Copies of the model's boxes that the person does not have yet. */
  #acceptable() {
    const copies = this.#predicted.map((box) => shifted(box, [], 0, 0));
    return copies.filter((copy) => area(copy) > 0 && !byId(`draw-${copy.label}`).disabled && !this.#boxes.some((box) => sameBox(box, copy)));
  }

  #chooseTool(label) {
    this.#tool = label;
    this.#layer.classList.toggle("drawing", Boolean(label));
    for (const button of this.#tools) button.setAttribute("aria-pressed", button.dataset.draw === label);
  }

  #change(boxes, selected = null) {
    const focused = this.#layer.contains(document.activeElement);
    this.#selected = selected;
    this.show(boxes, this.#predicted);
    if (focused) this.#layer.querySelector(".selected")?.focus({ preventScroll: true });
    this.onChange(boxes);
  }

  #replace(old, box) {
    this.#change(old ? this.#boxes.map((each) => (each === old ? box : each)) : [...this.#boxes, box], box);
  }

  #render() {
    // The smallest come last, so that a flame inside a plume can be clicked.
    const own = this.#boxes.toSorted((one, other) => area(other) - area(one)).map((box) => this.#element(box));
    this.#layer.replaceChildren(...this.#predicted.map(hazardBox), ...own);
    this.#showSelection();
  }

  #element(box) {
    const element = Object.assign(hazardBox(box), { box });
    if (this.readOnly) return element;
    Object.assign(element, { tabIndex: 0, role: "button", ariaLabel: `${element.dataset.name} box` });
    for (const corner of CORNERS) element.appendChild(make("span", { className: "handle" })).dataset.edges = corner;
    element.addEventListener("focus", () => this.#select(box));
    element.addEventListener("keydown", (event) => this.#nudge(event, box));
    return element;
  }

  #select(box) {
    this.#selected = box;
    this.#showSelection();
  }

  #showSelection() {
    if (this.readOnly) return;
    for (const element of this.#layer.children) element.classList.toggle("selected", element.box === this.#selected);
    byId("delete-box").disabled = !this.#selected;
    byId("accept-boxes").disabled = !this.#acceptable().length;
  }

  /** In fractions of the picture, at whatever zoom it has now. */
  #point({ clientX, clientY }) {
    const { left, top, width, height } = this.#layer.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  #isLargeEnough({ left, top, right, bottom }) {
    const { width, height } = this.#layer.getBoundingClientRect();
    return Math.min((right - left) * width, (bottom - top) * height) >= MIN_SIDE_PX;
  }

  /** Only the selected box can be dragged, so that a drag anywhere else still pans the picture. */
  #press(event) {
    if (event.button || !event.isPrimary) return;
    event.preventDefault();
    const [from, element] = [this.#point(event), event.target.closest(".box")];
    if (this.#tool) {
      const start = { label: this.#tool, left: from[0], top: from[1], right: from[0], bottom: from[1] };
      this.#drag = { from, start, edges: ["right", "bottom"], element: this.#layer.appendChild(hazardBox(start)) };
    } else if (element && element.box === this.#selected) {
      this.#drag = { from, start: element.box, edges: event.target.dataset.edges?.split(" ") ?? EDGES, element };
    } else {
      return this.#select(element?.box ?? null);
    }
    this.#layer.setPointerCapture(event.pointerId);
  }

  #move(event) {
    if (!this.#drag) return;
    event.stopPropagation();
    const { from, start, edges, element } = this.#drag;
    const [x, y] = this.#point(event);
    this.#drag.box = shifted(start, edges, x - from[0], y - from[1]);
    placeBox(element, this.#drag.box);
  }

  #release() {
    if (!this.#drag) return;
    const { start, box, edges, element } = this.#drag;
    if (!box || sameBox(box, start) || (edges !== EDGES && !this.#isLargeEnough(box))) {
      this.#drag = null;
      return element.box ? placeBox(element, start) : element.remove();
    }
    this.#chooseTool(null);
    this.#replace(element.box, box);
  }

  #cancel() {
    this.#chooseTool(null);
    this.#selected = null;
    this.show(this.#boxes, this.#predicted);
  }

  /** The arrow keys move the box that has the focus. With Shift, they resize it. */
  #nudge(event, box) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    const { width, height } = this.#layer.getBoundingClientRect();
    const [across, down] = ARROWS[event.key].map((way) => way * KEY_STEP_PX);
    const moved = shifted(box, event.shiftKey ? ["right", "bottom"] : EDGES, across / width, down / height);
    if (!event.shiftKey || this.#isLargeEnough(moved)) this.#replace(box, moved);
  }
}
