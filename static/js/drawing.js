// Dragging boxes on a picture. Points and boxes are shares of the picture.

import { make } from "./elements.js";

export const SMALLEST = 0.01;

export function pointIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((at) => Math.min(Math.max(at, 0), 1));
}

/** The box with these opposite corners, or null if it is too small to have been meant. */
export function boxBetween(one, other) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [one[axis], other[axis]].sort((a, b) => a - b));
  return Math.min(right - left, bottom - top) < SMALLEST ? null : { left, top, right, bottom };
}

export function boxElement(className, box, ...children) {
  const element = make("div", { className }, ...children);
  element.style.inset = [box.top, 1 - box.right, 1 - box.bottom, box.left].map((at) => `${100 * at}%`).join(" ");
  return element;
}

/** Make a form's data-tool buttons a choice of one, and report each choice. */
export function chooseTool(form, report) {
  const buttons = form.querySelectorAll("[data-tool]");
  for (const button of buttons) {
    button.addEventListener("click", () => {
      for (const each of buttons) each.setAttribute("aria-pressed", each === button);
      report(button.dataset.tool);
    });
  }
}
