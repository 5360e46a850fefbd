// Keeps camera tiles current, and says so when it cannot.

import { byId } from "./elements.js";

const EVERY_MS = 1000;
const STALE_MS = 4000;
const tiles = [...document.querySelectorAll("[data-camera]")];
let [heardAt, shownAlarms] = [Date.now(), ""];

function bar([colour, from, to]) {
  const rect = document.createElementNS("http://www.w3.org/2000/svg", "rect");
  for (const [name, value] of Object.entries({ class: colour, x: from, width: to - from, height: 1 })) rect.setAttribute(name, value);
  return rect;
}

function paint(tile, { label, colour, confidence = null, note = "", pictured, trend }) {
  tile.dataset.state = colour;
  Object.assign(tile.querySelector(".state"), { className: `state ${colour}`, textContent: label });
  tile.querySelector(".confidence").textContent = confidence === null ? "" : `${Math.round(100 * confidence)}% sure`;
  tile.querySelector(".note").textContent = note;
  if (trend) tile.querySelector("svg").replaceChildren(...trend.map(bar));
  const image = tile.querySelector("img");
  image.hidden = colour === "no_signal" || !pictured;
  if (!image.hidden && image.complete) image.src = `${tile.dataset.picture}?at=${pictured}`;
}

async function refresh() {
  try {
    const response = await fetch(byId("stale").dataset.source, { signal: AbortSignal.timeout(STALE_MS) });
    const { tiles: states, alarms } = await response.json();
    for (const tile of tiles) paint(tile, states[tile.dataset.camera] ?? { label: "Deleted", colour: "no_signal" });
    if (byId("standing") && alarms !== shownAlarms) {
      shownAlarms = alarms;
      Object.assign(byId("standing"), { innerHTML: alarms, hidden: !alarms.trim() });
    }
    [heardAt, byId("stale").hidden] = [Date.now(), true];
  } catch {
    // The check below tells of it, once it has lasted.
  }
  setTimeout(refresh, EVERY_MS);
}

setInterval(() => {
  if (Date.now() - heardAt < STALE_MS || !byId("stale").hidden) return;
  const since = new Date(heardAt).toLocaleTimeString();
  Object.assign(byId("stale"), { hidden: false, textContent: `This page is stale: nothing has come from the server since ${since}. If it lasts, reload.` });
  for (const tile of tiles) paint(tile, { label: "Stale", colour: "no_signal" });
}, EVERY_MS / 2);
refresh();
