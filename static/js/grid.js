// Selecting ranges of thumbnails, and labelling them at once.

import { Answer, images, pictureUrl, removedBoxes, saidBy } from "./answers.js";
import { hazardBox } from "./boxes.js";
import { byId } from "./elements.js";
import "./keyboard_shortcuts.js";
import { inTurn } from "./label_requests.js";
import { showError } from "./server.js";

const grid = byId("grid");
const boxes = [...grid.querySelectorAll("input")];
/** The boxes whose images have been on the screen. Only these can be selected many at a time. */
const seen = new Set();
/** What U undoes, last first. */
const answers = [];
let anchor = 0;

const showStatus = (text) => (byId("last").textContent = text);
const selected = () => boxes.filter((box) => box.checked);
const showSelectedCount = (more = "") => showStatus(`${selected().length} selected.${more}`);

function chooseBetween(from, to, chosen) {
  const range = boxes.slice(Math.min(from, to), Math.max(from, to) + 1);
  for (const box of range) box.checked = chosen && (box.checked || seen.has(box));
  const unseen = range.filter((box) => chosen && !box.checked).length;
  showSelectedCount(unseen ? ` That leaves out ${images(unseen)} that you have not seen yet. Scroll to them, and select again.` : "");
}

/** Show the labels as the server has them. Cards that no longer pass the filters stay in place. */
async function showLabels() {
  const query = new URLSearchParams(boxes.map((box) => ["picture", box.value]));
  const response = await fetch(`labels/?${query}`).catch(() => null);
  if (!response?.ok) return showError("The labels could not be fetched. Reload the page to see them.");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const given of fresh.querySelectorAll(".given")) byId(given.id).replaceWith(given);
  boxes.forEach(showDrawnBoxes);
}

/** Outline a card's fire and smoke, once its image has loaded. */
function showDrawnBoxes(checkbox) {
  const [{ naturalWidth, naturalHeight }, layer] = [checkbox.previousElementSibling, checkbox.nextElementSibling];
  if (!naturalWidth) return;
  layer.style.setProperty("--shape", naturalWidth / naturalHeight);
  layer.replaceChildren(...JSON.parse(byId(`given-${checkbox.value}`).querySelector("script").textContent).map(hazardBox));
}

async function label(said) {
  const chosen = selected();
  if (!chosen.length) return showStatus("Select some images first.");
  const answer = new Answer(chosen.map((box) => box.value), said);
  answers.push(answer);
  for (const box of chosen) box.checked = false;
  showStatus("Saving…");
  const reply = await answer.save(`The label for ${images(chosen.length)} was not saved. Select and label again.`);
  const [votes, what] = [reply && answer.wasVote(reply), "label" in said ? "the label" : "the smoke label"];
  const done = said.label === "" || said.smoke === null ? `Removed ${votes ? "any vote of yours" : what}` : `Saved ${votes ? "your vote" : what}`;
  showStatus(reply?.count ? `${done} for ${images(reply.count)}.${removedBoxes(reply)}` : "Nothing was saved.");
  inTurn(showLabels);
}

async function undo() {
  const answer = answers.pop();
  if (!answer) return showStatus("There is nothing to undo.");
  showStatus("Undoing…");
  const reply = await answer.undo(`The label for ${images(answer.pictures.length)} was not undone. Select and label again to replace it.`);
  showStatus(reply && reply.kept < answer.pictures.length ? `Undone${reply.kept ? `, except for ${images(reply.kept)}` : ""}.` : "Nothing was undone.");
  inTurn(showLabels);
}

for (const button of document.querySelectorAll("[data-label], [data-smoke]")) button.addEventListener("click", () => label(saidBy(button)));
byId("undo")?.addEventListener("click", undo);
byId("all")?.addEventListener("click", () => chooseBetween(0, boxes.length, !selected().length || [...seen].some((box) => !box.checked)));
byId("larger")?.addEventListener("click", ({ currentTarget }) => {
  const large = grid.classList.toggle("large");
  currentTarget.setAttribute("aria-pressed", large);
  for (const box of boxes) box.previousElementSibling.src = pictureUrl(box.value, large ? "large" : "small");
});

const observer = new IntersectionObserver((entries) => {
  for (const { target, intersectionRatio } of entries) if (intersectionRatio >= 0.75) seen.add(target);
}, { threshold: 0.75 });

for (const box of boxes) {
  const image = box.previousElementSibling;
  const enable = () => {
    box.disabled = false;
    observer.observe(box);
    showDrawnBoxes(box);
  };
  if (image.complete && image.naturalWidth) enable();
  else image.addEventListener("load", enable);
}

grid.addEventListener("click", ({ target, shiftKey }) => {
  if (!boxes.includes(target)) return;
  if (shiftKey) chooseBetween(anchor, boxes.indexOf(target), target.checked);
  else showSelectedCount();
  anchor = boxes.indexOf(target);
});

grid.addEventListener("keydown", (event) => {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const from = boxes.indexOf(event.target);
  const to = from + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (from < 0 || !boxes[to] || boxes[to].disabled) return;
  event.preventDefault();
  boxes[to].focus();
  seen.add(boxes[to]);
  if (event.shiftKey) chooseBetween(from, to, true);
});
