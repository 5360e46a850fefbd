// Keeps the picture of a camera's present view up to date, beside its reference.

import { byId } from "./elements.js";

const EVERY_MS = 2000;

setInterval(() => {
  const image = byId("present");
  if (image?.complete && !document.hidden) image.src = `${new URL(image.src).pathname}?at=${Date.now()}`;
}, EVERY_MS);
