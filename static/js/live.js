// Keeps each part of the page that is marked data-live the same as the server's.

import { byId } from "./elements.js";
import { poll } from "./polling.js";

const EVERY_S = 2;

/** The token in a form is different each time it is written. */
const content = (part) => part.outerHTML.replaceAll(/name="csrfmiddlewaretoken" value="\w+"/g, "");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, content(part)]));

/** A part that has not changed is left alone, and so is a video or a half-filled form in it. */
function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.getElementById("active-alarms")) throw new Error("This is not FlameWeb's answer.");
  const focused = document.activeElement?.id;
  for (const part of page.querySelectorAll("[data-live]")) {
    if (!shown.has(part.id) || shown.get(part.id) === content(part)) continue;
    shown.set(part.id, content(part));
    byId(part.id).replaceWith(part);
    htmx.process(part);
    if (focused) part.querySelector(`#${CSS.escape(focused)}`)?.focus({ preventScroll: true });
    dispatchEvent(new Event("refreshed"));
  }
}

const source = document.querySelector("main [data-live]") ? location.href : byId("stale").dataset.source;
const refresh = poll(source, EVERY_S, show);
addEventListener("htmx:afterRequest", ({ target }) => target.closest("[data-live]") && refresh());
