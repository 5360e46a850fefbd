// Updates each camera's tile every second: its state, its picture, its trends, its view and its masks.

import { poll } from "./polling.js";
import { showArea } from "./watched_area.js";

const tiles = () => document.querySelectorAll("[data-camera]");

function bar([colour, from, to]) {
  const rect = document.createElementNS("http://www.w3.org/2000/svg", "rect");
  for (const [name, value] of Object.entries({ class: colour, x: from, width: to - from, height: 1 })) rect.setAttribute(name, value);
  return rect;
}

/** A path through the known points, from 0 at the bottom to 100 at the top. A lone point is a dot. */
function line(points) {
  const step = (value, x) => (value === null ? "" : `${(points[x - 1] ?? null) === null ? "M" : "L"}${x} ${100 - value}h0`);
  return points.map(step).join("");
}

function showText(element, text) {
  Object.assign(element, { textContent: text, hidden: !text });
}

function paintBurner(tile, { firing = "", view = "", stability = null, causes = "", stability_trend: points = [], threshold }) {
  showText(tile.querySelector(".firing"), firing);
  showText(tile.querySelector(".view-fault"), view);
  tile.querySelector(".stability").hidden = stability === null && points.every((value) => value === null);
  tile.querySelector(".index").textContent = stability ?? "–";
  tile.querySelector(".causes").textContent = causes;
  tile.querySelector(".line").setAttribute("d", line(points));
  tile.querySelector(".threshold").setAttribute("d", threshold ? `M0 ${100 - threshold}H60` : "");
}

/** The zones and masks lie over the picture, which may be narrower or lower than its screen. */
function paintArea(tile, image, area) {
  const overlay = tile.querySelector(".area");
  overlay.hidden = image.hidden;
  image.onload = () => overlay.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  if (!area) return;
  showArea(overlay, area);
  showText(tile.querySelector(".masked"), area.zones.length + area.masks.length ? "Partly watched" : "");
}

function paint(tile, { label, colour, confidence = null, note = "", pictured, trend, area, ...burner }) {
  if (tile.querySelector(".stability")) paintBurner(tile, burner);
  tile.dataset.state = colour;
  Object.assign(tile.querySelector(".state"), { className: `state ${colour}`, textContent: label });
  tile.querySelector(".confidence").textContent = confidence === null || burner.view ? "" : `${Math.round(100 * confidence)}% sure`;
  tile.querySelector(".note").textContent = note;
  if (trend) tile.querySelector(".trend").replaceChildren(...trend.map(bar));
  const image = tile.querySelector("img");
  image.hidden = colour === "no_signal" || !pictured;
  if (tile.querySelector(".area")) paintArea(tile, image, area);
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
