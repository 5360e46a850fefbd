// Zoom and pan, by wheel, pointer and keys. The transform is set as --zoom, so that several images can share it.

import { isShortcut } from "./keyboard_shortcuts.js";

const STEP = 1.4;
const MAX_SCALE = 16;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class PanZoom {
  #scale = 1;
  #x = 0;
  #y = 0;

  constructor(stage, content) {
    Object.assign(this, { stage, content });
    const zoomAt = (factor, { clientX, clientY }) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      this.#zoom(factor, clientX - left - width / 2, clientY - top - height / 2);
    };
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      zoomAt(STEP ** -Math.sign(event.deltaY), event);
    });
    stage.addEventListener("dblclick", (event) => zoomAt(this.#scale > 1 ? 0 : 3, event));
    stage.addEventListener("pointermove", (event) => event.buttons && this.#pan(event.movementX, event.movementY));
    addEventListener("keydown", (event) => {
      if (!isShortcut(event)) return;
      const factor = { "+": STEP, "=": STEP, "-": 1 / STEP, 0: 0 }[event.key];
      if (factor !== undefined) this.#zoom(factor, 0, 0);
      if (ARROWS[event.key] && this.#scale > 1) {
        event.preventDefault();
        this.#pan(...ARROWS[event.key].map((way) => 80 * way));
      }
    });
  }

  reset() {
    this.#zoom(0, 0, 0);
  }

  /** The point (x, y) from the stage's centre stays where it is. */
  #zoom(factor, x, y) {
    const scale = Math.min(Math.max(this.#scale * factor, 1), MAX_SCALE);
    const growth = scale / this.#scale - 1;
    this.#scale = scale;
    this.#pan((this.#x - x) * growth, (this.#y - y) * growth);
  }

  #pan(right, down) {
    const within = (value, size) => Math.min(Math.max(value, (size * (1 - this.#scale)) / 2), (size * (this.#scale - 1)) / 2);
    [this.#x, this.#y] = this.#scale > 1
      ? [within(this.#x + right, this.stage.clientWidth), within(this.#y + down, this.stage.clientHeight)]
      : [0, 0];
    this.content.style.setProperty("--zoom", `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`);
    this.content.style.setProperty("--scale", this.#scale);
  }
}
