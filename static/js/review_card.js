// Showing one card of the review queue.

import { LABELS, SMOKE_LABELS, pictureUrl, saidBy } from "./answers.js";
import { BoxEditor } from "./box_editor.js";
import { byId, make } from "./elements.js";
import { showNearDuplicates } from "./near_duplicates.js";
import { PanZoom } from "./pan_zoom.js";

const panZoom = new PanZoom(byId("stage"), byId("images"));
const editor = new BoxEditor((boxes) => (view.card.draft.boxes = boxes), () => view.card && wasOnScreen(view.card));
const smokeButtons = document.querySelectorAll("[data-smoke]");
const pressed = (id) => byId(id).getAttribute("aria-pressed") === "true";

/** The card that is shown or loading, and when it was painted. */
let view = {};
let lastInputAt = 0;

/** Fetch and decode a card's pictures ahead of time. */
export function prepare(card) {
  // The `smoke` and the `boxes` that go with its label. Each is undefined until the reviewer gives it.
  card.draft = {};
  card.image = make("img", { src: pictureUrl(card.picture, "large"), alt: card.name, draggable: false });
  card.loaded = card.image.decode().catch(() => (card.broken = !card.image.naturalWidth));
  const tile = (picture, caption) => make("figure", {}, make("img", { src: pictureUrl(picture, "small"), alt: "" }), make("figcaption", {}, caption));
  card.tiles = {
    neighbours: card.neighbours.map(({ picture, after_s }) => tile(picture, `${Math.abs(after_s)} s ${after_s < 0 ? "before" : "after"}`)),
    similar: card.similar.map(({ picture, label }) => tile(picture, make("span", { className: `state ${label}` }, LABELS[label]))),
  };
  return card;
}

/** Whether the card had been painted when the latest key was pressed. A busy browser handles a key late. */
export const wasOnScreen = (card) => view.card === card && view.paintedAt <= lastInputAt;

/** Hide the last card at once, and show this one in the first frame in which its image is ready. */
export async function show(card, nearDuplicates) {
  if (view.card === card) return;
  const own = (view = { card });
  byId("review").classList.add("loading");
  byId("images").hidden = byId("about").hidden = !card;
  editor.show([], []);
  showSmoke();
  if (!card) return showNearDuplicates([]);
  await card.loaded;
  await new Promise(requestAnimationFrame);
  if (view !== own) return;
  byId("images").style.setProperty("--shape", card.image.naturalWidth / card.image.naturalHeight || 1);
  byId("zoomed").firstElementChild.replaceWith(card.image);
  if (card.broken) byId("last").textContent = "This image could not be loaded, so it cannot be labelled. Skip it, or reload the page.";
  panZoom.reset();
  showNearDuplicates(nearDuplicates);
  showDetails(card);
  byId("review").classList.remove("loading");
  byId("stage").scrollIntoView({ block: "nearest" });
  view.paintedAt = performance.now();
}

function showDetails(card) {
  // A spot check measures the model's error rate. Seeing the model's answer would bias the reviewer.
  const blind = pressed("blind") || card.audit;
  byId("name").textContent = blind ? "" : card.name;
  byId("hidden-answer").textContent = blind ? `${card.audit ? "This image is a spot check, picked at random. " : ""}The model's answer is hidden.` : "";
  byId("answer").hidden = blind;
  if (!blind) showAnswer(card);
  if (!blind) showPredictedSmoke(card);
  byId("given-smoke").textContent = card.given_smoke === null ? "" : `It is already labelled "${SMOKE_LABELS[card.given_smoke]}".`;
  editor.show(card.draft.boxes ?? card.given_boxes, blind ? [] : card.boxes);
  byId("heat").hidden = blind || !pressed("show-heat");
  if (!byId("heat").hidden) paintHeat(card.heat);
  for (const [name, tiles] of Object.entries(card.tiles)) {
    byId(name).hidden = !tiles.length || (blind && name === "similar");
    byId(name).lastElementChild.replaceChildren(...tiles);
  }
}

function showSmoke() {
  for (const button of smokeButtons) button.setAttribute("aria-pressed", saidBy(button).smoke === view.card?.draft.smoke);
}

function showPredictedSmoke({ smoke, p_smoke }) {
  byId("predicted-smoke").textContent = p_smoke === null ? "" : `It sees ${SMOKE_LABELS[smoke].toLowerCase()}. The chance of smoke is ${(100 * p_smoke).toFixed(1)}%.`;
}

function showAnswer({ label, page, reason, chances }) {
  Object.assign(byId("predicted"), { className: `state ${label}`, textContent: `The model says ${LABELS[label].toLowerCase()}`, href: page });
  byId("reason").textContent = reason ? `Passed to the second stage: ${reason}.` : "The first stage decided it alone.";
  byId("chances").replaceChildren(...Object.entries(chances).flatMap(([name, chance]) => [make("dt", {}, name), make("dd", {}, `${(100 * chance).toFixed(1)}% fire`)]));
}

/** Dims the places with no evidence of fire. A colour on top would be taken for flame. */
function paintHeat(levels) {
  const pixels = Uint8ClampedArray.from(levels.flatMap((level) => [8, 16, 48, 0.88 * (255 - level)]));
  const side = Math.sqrt(levels.length);
  Object.assign(byId("heat"), { width: side, height: side });
  if (side) byId("heat").getContext("2d").putImageData(new ImageData(pixels, side, side), 0, 0);
}

editor.allowFire(byId("review").dataset.doubleReview === undefined);

for (const button of smokeButtons) {
  button.addEventListener("click", () => {
    const [{ card }, { smoke }] = [view, saidBy(button)];
    if (!card || !wasOnScreen(card)) return;
    card.draft.smoke = card.draft.smoke === smoke ? undefined : smoke;
    showSmoke();
  });
}

for (const type of ["keydown", "click"]) {
  // A shortcut clicks its button, and that click has a later time than its key.
  addEventListener(type, (event) => (type === "keydown" || event.isTrusted) && (lastInputAt = event.timeStamp), { capture: true });
}

for (const toggle of [byId("blind"), byId("show-heat")]) {
  toggle.setAttribute("aria-pressed", localStorage.getItem(toggle.id) === "true");
  toggle.addEventListener("click", () => {
    localStorage.setItem(toggle.id, localStorage.getItem(toggle.id) !== "true");
    toggle.setAttribute("aria-pressed", localStorage.getItem(toggle.id));
    if (view.card) showDetails(view.card);
  });
}
