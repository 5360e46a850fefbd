// Showing one card of the review queue.

import { LABELS, thumbnail } from "./label_requests.js";
import { byId, make } from "./elements.js";
import { PanZoom } from "./pan_zoom.js";

const panZoom = new PanZoom(byId("stage"), byId("zoomed"));
const pressed = (id) => byId(id).getAttribute("aria-pressed") === "true";

/** Fetch and decode a card's pictures ahead of time. The promise resolves when the large one can be shown. */
export function prepare(card) {
  card.image = make("img", { src: `/data/pictures/${card.picture}/large.jpg`, alt: card.name, draggable: false });
  const tile = (picture, caption) => make("figure", {}, make("img", { src: thumbnail(picture), alt: "" }), make("figcaption", {}, caption));
  card.tiles = {
    near_duplicates: card.near_duplicates.map((picture) => tile(picture, "Near-duplicate")),
    neighbours: card.neighbours.map(({ picture, after_s }) => tile(picture, `${Math.abs(after_s)} s ${after_s < 0 ? "before" : "after"}`)),
    similar: card.similar.map(({ picture, label }) => tile(picture, make("span", { className: `state ${label}` }, LABELS[label]))),
  };
  return card.image.decode().catch(() => {});
}

export function show(card) {
  byId("stage").hidden = byId("about").hidden = !card;
  if (!card) return;
  const { naturalWidth, naturalHeight } = card.image;
  byId("zoomed").style.setProperty("--shape", naturalWidth / naturalHeight || 1);
  if (byId("zoomed").firstElementChild !== card.image) {
    byId("zoomed").firstElementChild.replaceWith(card.image);
    byId("with-near-duplicates").checked = true;
    panZoom.reset();
  }
  // A spot check measures the model's error rate. Seeing the model's answer would bias the reviewer.
  const blind = pressed("blind") || card.audit;
  byId("name").textContent = blind ? "" : card.name;
  byId("hidden-answer").textContent = blind ? `${card.audit ? "This image is a spot check, picked at random. " : ""}The model's answer is hidden.` : "";
  byId("answer").hidden = blind;
  if (!blind) showAnswer(card);
  byId("heat").hidden = blind || !pressed("show-heat");
  if (!byId("heat").hidden) paintHeat(card.heat);
  for (const [name, tiles] of Object.entries(card.tiles)) {
    byId(name).hidden = !tiles.length || (blind && name === "similar");
    byId(name).lastElementChild.replaceChildren(...tiles);
  }
}

function showAnswer({ label, page, reason, chances }) {
  Object.assign(byId("predicted"), { className: `state ${label}`, textContent: `The model says ${LABELS[label].toLowerCase()}`, href: page });
  byId("reason").textContent = reason ? `Passed to the second stage: ${reason}.` : "The first stage decided it alone.";
  const asked = Object.entries(chances).filter(([, chance]) => chance !== null);
  byId("chances").replaceChildren(...asked.flatMap(([name, chance]) => [make("dt", {}, name), make("dd", {}, `${(100 * chance).toFixed(1)}% fire`)]));
}

/** Dims the places with no evidence of fire. A colour on top would be taken for flame. */
function paintHeat(levels) {
  const pixels = Uint8ClampedArray.from(levels.flatMap((level) => [8, 16, 48, 0.88 * (255 - level)]));
  byId("heat").getContext("2d").putImageData(new ImageData(pixels, 7, 7), 0, 0);
}
