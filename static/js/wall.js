// Updates each camera's tile every second: its state, its picture and its trend bar.

import { poll } from "./polling.js";

const tiles = () => document.querySelectorAll("[data-camera]");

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

function show(json) {
  const states = JSON.parse(json).tiles;
  for (const tile of tiles()) paint(tile, states[tile.dataset.camera] ?? { label: "Removed", colour: "no_signal" });
}

function showAsStale() {
  for (const tile of tiles()) paint(tile, { label: "Stale", colour: "no_signal" });
}

poll(document.querySelector("[data-tiles]").dataset.tiles, 1, show, showAsStale)();
