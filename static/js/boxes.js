// Showing a box. Its edges are fractions of the picture: `{ label, left, top, right, bottom }`.

import { make } from "./elements.js";

const NAMES = { fire: "Fire", smoke: "Smoke" };
/** A box this close to the picture's border has its name inside it. */
const MARGIN = 0.06;

/** A box of the model's has a `score`. */
export function hazardBox(box) {
  const predicted = "score" in box;
  const element = make("div", { className: `box ${box.label}${predicted ? " predicted" : ""}` });
  element.dataset.name = predicted ? `Model: ${box.label}, ${Math.round(100 * box.score)}%` : NAMES[box.label];
  placeBox(element, box);
  return element;
}

export function placeBox(element, { left, top, right, bottom }) {
  const [width, height] = [right - left, bottom - top];
  for (const [side, share] of Object.entries({ left, top, width, height })) element.style[side] = `${100 * share}%`;
  element.classList.toggle("at-top", top < MARGIN);
  element.classList.toggle("at-bottom", bottom > 1 - MARGIN);
}
