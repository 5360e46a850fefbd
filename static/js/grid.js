// Selecting ranges of thumbnails, and labelling them at once.

import { save, undoBatch } from "./label_requests.js";
import { byId } from "./elements.js";
import "./keyboard_shortcuts.js";
import { showError } from "./server.js";

const grid = byId("grid");
const boxes = [...grid.querySelectorAll("input")];
const batches = [];
let anchor = 0;

function chooseBetween(from, to, chosen) {
  for (const box of boxes.slice(Math.min(from, to), Math.max(from, to) + 1)) box.checked = chosen;
}

const showStatus = (text) => (byId("last").textContent = text);
const showSelectedCount = () => showStatus(`${boxes.filter((box) => box.checked).length} selected.`);

/** Show the labels as the server has them. Cards that no longer pass the filters stay in place. */
async function showLabels() {
  const query = new URLSearchParams(boxes.map((box) => ["picture", box.value]));
  const response = await fetch(`labels/?${query}`);
  if (!response.ok) throw new Error("The labels could not be fetched. Reload the page to see them.");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const given of fresh.querySelectorAll(".given")) byId(given.id).replaceWith(given);
}

async function change(request, failure) {
  try {
    showStatus(await request());
    showError();
  } catch (error) {
    return showError(`${failure} ${error.message}`);
  }
  await showLabels().catch((error) => showError(error.message));
}

for (const button of document.querySelectorAll("[data-label]")) {
  button.addEventListener("click", () => {
    const chosen = boxes.filter((box) => box.checked);
    if (!chosen.length) return showStatus("Select some images first.");
    change(async () => {
      const answer = { pictures: chosen.map((box) => box.value), label: button.dataset.label, with_twins: byId("with-near-duplicates").checked };
      const { batch, count, pictures } = await save(answer);
      batches.push(batch);
      for (const box of chosen) box.checked = false;
      const votes = pictures.some(({ label }) => label !== answer.label);
      return `Saved ${votes ? "your vote" : "the label"} for ${count} image${count > 1 ? "s" : ""}.`;
    }, "Nothing was saved.");
  });
}

byId("undo")?.addEventListener("click", () => {
  if (!batches.length) return showStatus("There is nothing to undo.");
  const batch = batches.pop();
  change(() => undoBatch(batch).then(({ kept }) => `Undone${kept ? `, except for ${kept} image${kept > 1 ? "s" : ""} that somebody has labelled since` : ""}.`), "That was not undone.");
});

byId("all")?.addEventListener("click", () => {
  chooseBetween(0, boxes.length, boxes.some((box) => !box.checked));
  showSelectedCount();
});

grid.addEventListener("click", ({ target, shiftKey }) => {
  if (!boxes.includes(target)) return;
  if (shiftKey) chooseBetween(anchor, boxes.indexOf(target), target.checked);
  anchor = boxes.indexOf(target);
  showSelectedCount();
});

grid.addEventListener("keydown", (event) => {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const from = boxes.indexOf(event.target);
  const to = from + { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (from < 0 || !boxes[to]) return;
  event.preventDefault();
  boxes[to].focus();
  if (event.shiftKey) {
    chooseBetween(from, to, true);
    showSelectedCount();
  }
});
