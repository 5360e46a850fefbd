// Drawing a region of interest and masks on a frame. Boxes are shares of the picture.

import { readJsonScript } from "./server.js";

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };
const SMALLEST = 0.01;

function attach(form) {
  const canvas = form.querySelector(".canvas");
  const tools = form.querySelectorAll("[data-tool]");
  let view = readJsonScript("view");
  let [tool, corner] = ["region", null];

  function show({ region, masks }) {
    const boxes = [["region", region], ...masks.map((mask) => ["mask", mask])].map(([className, box]) => {
      const element = Object.assign(document.createElement("div"), { className });
      element.style.inset = [box.top, 1 - box.right, 1 - box.bottom, box.left].map((at) => `${100 * at}%`).join(" ");
      return element;
    });
    canvas.replaceChildren(canvas.querySelector("img"), ...boxes);
    form.elements.view.value = JSON.stringify(view);
  }

  function pointAt({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((at) => Math.min(Math.max(at, 0), 1));
  }

  function withBoxTo([x, y]) {
    const [[left, right], [top, bottom]] = [[x, corner[0]], [y, corner[1]]].map((ends) => ends.sort((a, b) => a - b));
    if (Math.min(right - left, bottom - top) < SMALLEST) return view;
    const box = { left, top, right, bottom };
    return tool === "region" ? { ...view, region: box } : { ...view, masks: [...view.masks, box] };
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    corner = pointAt(event);
  });
  canvas.addEventListener("pointermove", (event) => corner && show(withBoxTo(pointAt(event))));
  canvas.addEventListener("pointerup", (event) => {
    if (corner) [view, corner] = [withBoxTo(pointAt(event)), null];
    show(view);
  });
  for (const button of tools) {
    button.addEventListener("click", () => {
      tool = button.dataset.tool;
      for (const each of tools) each.setAttribute("aria-pressed", each === button);
    });
  }
  form.querySelector("[data-clear]").addEventListener("click", () => {
    view = { region: WHOLE, masks: [] };
    show(view);
  });
  show(view);
}

document.querySelectorAll("form#region").forEach(attach);
