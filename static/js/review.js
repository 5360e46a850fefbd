// The review queue. A key shows the next card at once, while the label is saved in the background.

import { LABELS, save, undoBatch } from "./label_requests.js";
import { prepare, show } from "./review_card.js";
import { byId } from "./elements.js";
import { post, showError } from "./server.js";

const PREFETCHED_CARDS = 10;
const RENEW_MS = 60_000;
const { claim, everything } = byId("review").dataset;

const cards = [];
const saving = new Set();
const skipped = new Set();
const steps = [];
let [saved, undone, waiting, claiming, exhausted] = [0, 0, null, false, false];

function render() {
  show(cards[0]);
  byId("finished").hidden = !(exhausted && !cards.length && !saving.size);
  const parts = [waiting !== null && `${waiting.toLocaleString("en")} waiting`, `${saved} saved`, saving.size && `${saving.size} saving`];
  byId("tally").textContent = parts.filter(Boolean).join(" · ");
}

/** Drop the cards that another reviewer now has, unless an undo has happened since the request. */
function dropLostCards(lost, undoneBefore) {
  if (undone !== undoneBefore) return;
  cards.splice(0, cards.length, ...cards.filter(({ picture }) => !lost.has(picture)));
  for (const card of cards) card.near_duplicates = card.near_duplicates.filter((picture) => !lost.has(picture));
}

/** Ask for more cards, which also renews the lease on those already claimed. */
async function refill() {
  if (claiming) return;
  claiming = true;
  try {
    const count = Math.max(PREFETCHED_CARDS - cards.length, 0);
    const claimed = [...cards, ...saving].flatMap(({ picture, near_duplicates }) => [picture, ...near_duplicates]);
    const undoneBefore = undone;
    const claims = await post(claim, { count, claimed, skipped: [...skipped], everything: everything !== undefined });
    waiting = claims.waiting;
    dropLostCards(new Set(claims.lost), undoneBefore);
    for (const [card, ready] of claims.cards.map((card) => [card, prepare(card)])) {
      await ready;
      if (![...cards, ...saving].some(({ picture }) => picture === card.picture)) cards.push(card);
      if (cards.length === 1) render();
    }
    exhausted = count > 0 && !claims.cards.length;
  } catch (error) {
    return showError(`No more images could be fetched. ${error.message}`);
  } finally {
    claiming = false;
  }
  advance();
}

function advance() {
  render();
  if (cards.length < PREFETCHED_CARDS / 2 && !exhausted) refill();
}

function answer(label) {
  const card = cards.shift();
  if (!card) return;
  const pictures = [card.picture, ...(byId("with-near-duplicates").checked ? card.near_duplicates : [])];
  const step = { card, saved: save({ pictures, label }) };
  steps.push(step);
  saving.add(card);
  step.saved
    .then(({ count }) => {
      [saved, waiting] = [saved + 1, Math.max(waiting - 1, 0)];
      byId("last").textContent = `Saved: ${LABELS[label].toLowerCase()}${count > 1 ? `, for ${count} images` : ""}.`;
      if (card.failed) showError();
    })
    .catch((error) => {
      // It goes back in second place, because the reviewer may be about to answer the card on screen.
      cards.splice(1, 0, Object.assign(card, { failed: true }));
      if (steps.includes(step)) steps.splice(steps.indexOf(step), 1);
      byId("last").textContent = "";
      showError(`The label for ${card.name} was not saved, so it will be shown again. ${error.message}`);
    })
    .finally(() => {
      saving.delete(card);
      render();
    });
  advance();
}

function skip() {
  const card = cards.shift();
  if (!card) return;
  for (const picture of [card.picture, ...card.near_duplicates]) skipped.add(picture);
  steps.push({ card });
  advance();
}

async function undo() {
  const step = steps.pop();
  if (!step) return;
  if (step.saved) {
    const answered = await step.saved.catch(() => null);
    if (!answered) return;
    try {
      const { kept } = await undoBatch(answered.batch);
      if (kept) return showError("Somebody has labelled that image since, and their label stays.");
    } catch (error) {
      steps.push(step);
      return showError(`That was not undone. ${error.message}`);
    }
    [saved, waiting] = [saved - 1, waiting + 1];
  }
  byId("last").textContent = "Undone.";
  undone++;
  cards.unshift(step.card);
  render();
  refill();
}

for (const button of document.querySelectorAll("[data-label]")) button.addEventListener("click", () => answer(button.dataset.label));
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);
for (const toggle of [byId("blind"), byId("show-heat")]) {
  toggle.setAttribute("aria-pressed", localStorage.getItem(toggle.id) === "true");
  toggle.addEventListener("click", () => {
    localStorage.setItem(toggle.id, localStorage.getItem(toggle.id) !== "true");
    toggle.setAttribute("aria-pressed", localStorage.getItem(toggle.id));
    render();
  });
}
setInterval(() => document.hidden || refill(), RENEW_MS);
document.addEventListener("visibilitychange", () => document.hidden || refill());
refill();
