// Drawing a region of interest and masks on a frame. Boxes are shares of the picture.

import { SMALLEST, boxBetween, boxElement, chooseTool, pointIn } from "./drawing.js";
import { readJsonScript } from "./server.js";

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };
const GRIP = 0.025;

/** The edges of a box that a point is on: one along a side, and two at a corner. */
function edgesAt(box, [x, y]) {
  const around = box.left - GRIP < x && x < box.right + GRIP && box.top - GRIP < y && y < box.bottom + GRIP;
  const near = Object.entries({ left: x, right: x, top: y, bottom: y }).filter(([edge, at]) => Math.abs(box[edge] - at) < GRIP);
  return around ? near.map(([edge]) => edge) : [];
}

function attach(form) {
  const canvas = form.querySelector(".canvas");
  let view = readJsonScript("view");
  const suggested = form.querySelector("#suggested-region") && readJsonScript("suggested-region");
  let [tool, corner, held] = ["region", null, []];

  function show({ region, masks }) {
    const drawn = [["region", region], ...masks.map((mask) => ["mask", mask]), ...(suggested ? [["suggested", suggested]] : [])];
    const boxes = drawn.map(([className, box]) => boxElement(className, box));
    canvas.replaceChildren(canvas.querySelector("img"), ...boxes);
    form.elements.view.value = JSON.stringify(view);
  }

  const pointAt = (event) => pointIn(canvas, event);

  /** The whole picture has no edges to hold, so that a region can be drawn from its corner. */
  function edgesToHold(point) {
    const whole = Object.keys(WHOLE).every((edge) => view.region[edge] === WHOLE[edge]);
    return tool === "region" && !whole ? edgesAt(view.region, point) : [];
  }

  function withEdgesAt([x, y]) {
    const at = { left: x, right: x, top: y, bottom: y };
    const region = { ...view.region, ...Object.fromEntries(held.map((edge) => [edge, at[edge]])) };
    return Math.min(region.right - region.left, region.bottom - region.top) < SMALLEST ? view : { ...view, region };
  }

  function withBoxTo([x, y]) {
    if (held.length) return withEdgesAt([x, y]);
    const box = boxBetween(corner, [x, y]);
    if (!box) return view;
    return tool === "region" ? { ...view, region: box } : { ...view, masks: [...view.masks, box] };
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    corner = pointAt(event);
    held = edgesToHold(corner);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (corner) show(withBoxTo(pointAt(event)));
    else canvas.style.cursor = edgesToHold(pointAt(event)).length ? "move" : "";
  });
  canvas.addEventListener("pointerup", (event) => {
    if (corner) [view, corner] = [withBoxTo(pointAt(event)), null];
    show(view);
  });
  chooseTool(form, (chosen) => (tool = chosen));
  form.querySelector("[data-clear]").addEventListener("click", () => {
    view = { region: WHOLE, masks: [] };
    show(view);
  });
  form.querySelector("[data-use-suggestion]")?.addEventListener("click", () => {
    view = { ...view, region: suggested };
    show(view);
  });
  show(view);
}

document.querySelectorAll("form#region").forEach(attach);
