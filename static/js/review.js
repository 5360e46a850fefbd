// The review queue. Each key changes the page at once, and its request follows in the background.
// Only a key takes a card off the screen, so a reply from the server never changes what a key means.

import { Answer, LABELS, SMOKE_LABELS, images, removedBoxes } from "./answers.js";
import { byId } from "./elements.js";
import { inTurn } from "./label_requests.js";
import { chosenNearDuplicates } from "./near_duplicates.js";
import { prepare, show, wasOnScreen } from "./review_card.js";
import { post } from "./server.js";

const PREFETCHED_CARDS = 10;
const RENEW_MS = 60_000;
const { claim, everything } = byId("review").dataset;

/** The first card is on the screen. */
let cards = [];
/** What U undoes, last first: `{ card, answer }`, with no answer for a skip. */
const steps = [];
const answered = new Set();
const skipped = new Set();
/** The answers that are being saved or undone, once for each request. */
const pending = [];
let [saved, waiting, claiming, exhausted] = [0, null, false, false];

const showStatus = (text) => (byId("last").textContent = text);
const pendingPictures = () => pending.flatMap(({ pictures }) => pictures);
const offeredWith = (card) => card.near_duplicates.filter((picture) => !answered.has(picture) && !skipped.has(picture));
const cardsWithout = (pictures) => cards.filter(({ picture }) => !pictures.includes(picture));

function render() {
  show(cards[0], cards[0] && offeredWith(cards[0]));
  byId("finished").hidden = !(exhausted && !cards.length && !pending.length);
  const parts = [waiting !== null && `${Math.max(waiting, 0).toLocaleString("en")} waiting`, `${saved} saved`, pending.length && `${pending.length} saving`];
  byId("tally").textContent = parts.filter(Boolean).join(" · ");
}

function advance() {
  render();
  if (cards.length < PREFETCHED_CARDS / 2 && !exhausted) refill();
}

/** Ask for more cards, which also renews the leases. It waits its turn, so the server knows of all earlier keys. */
async function refill() {
  if (claiming) return;
  claiming = true;
  try {
    await inTurn(claimCards);
  } catch (error) {
    return showStatus(`No more images could be fetched. ${error.message}`);
  } finally {
    claiming = false;
  }
  advance();
}

async function claimCards() {
  const count = Math.max(PREFETCHED_CARDS - cards.length, 0);
  const wasIdle = !pending.length;
  const reply = await post(claim, {
    count,
    claimed: [...new Set([...cards.map(({ picture }) => picture), ...pendingPictures()])],
    offered: [...new Set(cards.flatMap(offeredWith))],
    skipped: [...skipped],
    everything: everything !== undefined,
  });
  const unsent = pendingPictures();
  const isLost = (picture) => reply.lost.includes(picture) && !unsent.includes(picture);
  cards = cards.filter(({ picture }, place) => place === 0 || !isLost(picture));
  for (const card of cards) card.near_duplicates = card.near_duplicates.filter((picture) => !isLost(picture));
  const held = [...cards.map(({ picture }) => picture), ...unsent, ...skipped];
  cards.push(...reply.cards.filter(({ picture }) => !held.includes(picture)).map(prepare));
  waiting = reply.waiting;
  // A pending answer that fails, or is undone, puts pictures back in the queue.
  exhausted = wasIdle && count > 0 && !reply.cards.length;
}

/** Count a request as pending until it ends, and then pass on its reply, which is null if it failed. */
async function track(answer, request, onReply) {
  pending.push(answer);
  advance();
  const reply = await request;
  pending.splice(pending.indexOf(answer), 1);
  onReply(reply);
  advance();
}

/** Put a step's card back at a place in the queue. The near-duplicates that it labelled are claimed again. */
function bringBack({ card, answer }, place) {
  for (const picture of answer?.pictures ?? []) answered.delete(picture);
  skipped.delete(card.picture);
  cards = cardsWithout([card.picture]).toSpliced(place, 0, card);
  exhausted = false;
}

function label(value) {
  const [card] = cards;
  if (!card) return;
  if (!wasOnScreen(card) || card.broken) return showStatus("That key was ignored, because the image was not on the screen.");
  const { smoke, boxes } = card.draft;
  const drawn = (hazard) => boxes?.some((box) => box.label === hazard);
  if (drawn("fire") && value !== "fire") return showStatus("This image has a fire box. Press F, or delete the box first.");
  if (drawn("smoke") && smoke === false) return showStatus("This image has a smoke box. Press M, or delete the box first.");
  const drawings = boxes && [{ picture: card.picture, boxes }];
  const answer = new Answer([card.picture, ...chosenNearDuplicates()], { label: value, smoke, drawings });
  const step = { card, answer, count: 0 };
  steps.push(step);
  for (const picture of answer.pictures) answered.add(picture);
  cards = cardsWithout(answer.pictures);
  track(answer, answer.save(`The label for ${card.name} was not saved, so it will be shown again.`), (reply) => {
    // Second place, because the reviewer may be about to answer the card on screen.
    if (!reply && steps.includes(step)) bringBack(step, 1);
    step.count = reply?.count ?? 0;
    [saved, waiting] = [saved + step.count, waiting - step.count];
    const words = [LABELS[value], SMOKE_LABELS[smoke]].filter(Boolean).join(", ").toLowerCase();
    showStatus(step.count ? `Saved: ${words}, for ${images(step.count)}.${boxes ? " The boxes are saved too." : ""}${removedBoxes(reply)}` : "");
  });
}

function skip() {
  const [card] = cards;
  if (!card || !wasOnScreen(card)) return;
  steps.push({ card });
  skipped.add(cards.shift().picture);
  advance();
}

function undo() {
  const step = steps.pop();
  if (!step) return showStatus("There is nothing to undo.");
  bringBack(step, 0);
  if (!step.answer) return advance();
  track(step.answer, step.answer.undo(`The label for ${step.card.name} was not undone. Answer again to replace it.`), (reply) => {
    const count = reply ? Math.max(step.count - reply.kept, 0) : 0;
    [saved, waiting] = [saved - count, waiting + count];
    showStatus(reply && !reply.kept ? "Undone." : "");
    refill();
  });
}

for (const button of document.querySelectorAll("[data-label]")) button.addEventListener("click", () => label(button.dataset.label));
byId("skip").addEventListener("click", skip);
byId("undo").addEventListener("click", undo);
setInterval(() => document.hidden || refill(), RENEW_MS);
document.addEventListener("visibilitychange", () => document.hidden || refill());
refill();
