// Showing one card of the review queue.

import { LABELS, thumbnail } from "./answers.js";
import { byId, make } from "./elements.js";
import { Lens } from "./lens.js";

const lens = new Lens(byId("stage"), byId("lens"));
const pressed = (id) => byId(id).getAttribute("aria-pressed") === "true";

/** Fetch and decode a card's pictures ahead of time. It settles when the large one can be shown. */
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
  byId("lens").style.setProperty("--shape", naturalWidth / naturalHeight || 1);
  if (byId("lens").firstElementChild !== card.image) {
    byId("lens").firstElementChild.replaceWith(card.image);
    byId("with-near-duplicates").checked = true;
    lens.reset();
  }
  // A spot check measures the model's error, which a sight of its answer would bias.
  const blind = pressed("blind") || card.audit;
  byId("name").textContent = blind ? "" : card.name;
  byId("hidden-answer").textContent = blind ? `${card.audit ? "A spot check. " : ""}The model's answer is hidden.` : "";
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
  Object.assign(byId("said"), { className: `state ${label}`, textContent: `The model says ${LABELS[label].toLowerCase()}`, href: page });
  byId("reason").textContent = reason ? `Deferred: ${reason}.` : "It was decided without a second look.";
  const asked = Object.entries(chances).filter(([, chance]) => chance !== null);
  byId("chances").replaceChildren(...asked.flatMap(([name, chance]) => [make("dt", {}, name), make("dd", {}, `${(100 * chance).toFixed(1)}% fire`)]));
}

/** Dims the places with no evidence of fire. A colour on top would be taken for flame. */
function paintHeat(levels) {
  const pixels = Uint8ClampedArray.from(levels.flatMap((level) => [8, 16, 48, 0.88 * (255 - level)]));
  byId("heat").getContext("2d").putImageData(new ImageData(pixels, 7, 7), 0, 0);
}
