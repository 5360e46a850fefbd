// Drawing a fire camera's zones and masks.

import { boxBetween, chooseTool, pointIn } from "./drawing.js";
import { byId, make } from "./elements.js";
import { readJsonScript } from "./server.js";
import { nameOf, showArea } from "./watched_area.js";

const form = byId("zones");
const canvas = form.querySelector(".canvas");
let area = readJsonScript("area");
let [tool, corner] = ["masks", null];

const percent = (share) => `${Math.round(100 * share)}%`;

function row(kind, box, index) {
  const place = ` from ${percent(box.left)} to ${percent(box.right)} across, and from ${percent(box.top)} to ${percent(box.bottom)} down`;
  const remove = make("button", { type: "button", className: "small", ariaLabel: `Remove ${nameOf(kind, index)}` }, "Remove");
  remove.addEventListener("click", () => keep({ ...area, [kind]: area[kind].filter((each) => each !== box) }));
  return make("li", {}, make("span", {}, make("strong", {}, nameOf(kind, index)), place), remove);
}

function keep(changed) {
  area = changed;
  const rows = ["zones", "masks"].flatMap((kind) => area[kind].map((box, index) => row(kind, box, index)));
  byId("boxes").replaceChildren(...rows);
  byId("no-boxes").hidden = rows.length > 0;
  form.elements.area.value = JSON.stringify(area);
  if (canvas) showArea(canvas.querySelector(".area"), area);
}

function withBoxTo(event) {
  const box = boxBetween(corner, pointIn(canvas, event));
  return box ? { ...area, [tool]: [...area[tool], box] } : area;
}

canvas?.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  corner = pointIn(canvas, event);
});
canvas?.addEventListener("pointermove", (event) => corner && showArea(canvas.querySelector(".area"), withBoxTo(event)));
for (const type of ["pointerup", "pointercancel"]) {
  canvas?.addEventListener(type, (event) => {
    keep(corner && type === "pointerup" ? withBoxTo(event) : area);
    corner = null;
  });
}
chooseTool(form, (chosen) => (tool = chosen));
keep(area);
