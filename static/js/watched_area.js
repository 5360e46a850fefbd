// Showing a fire camera's zones and masks over its picture.

import { boxElement } from "./drawing.js";
import { make } from "./elements.js";

export const nameOf = (kind, index) => `${kind === "zones" ? "Zone" : "Mask"} ${index + 1}`;

export function showArea(overlay, { zones, masks }) {
  const outside = make("div", { className: "outside" }, ...zones.map((zone) => boxElement("inside", zone)));
  overlay.replaceChildren(
    ...(zones.length ? [outside] : []),
    ...zones.map((zone, index) => boxElement("zone", zone, make("span", {}, nameOf("zones", index)))),
    ...masks.map((mask, index) => boxElement("mask", mask, make("span", {}, nameOf("masks", index)))),
  );
}
