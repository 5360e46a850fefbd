// The page of one picture or decision. Each label and each edit of a box is saved at once.

import { Answer, removedBoxes, saidBy } from "./answers.js";
import { BoxEditor } from "./box_editor.js";
import { byId } from "./elements.js";
import { inTurn } from "./label_requests.js";
import { PanZoom } from "./pan_zoom.js";
import { readJsonScript, showError } from "./server.js";

const { picture, labels, doubleReview } = byId("picture").dataset;
const image = byId("zoomed").firstElementChild;
const predicted = readJsonScript("predicted-boxes");
const editor = new BoxEditor((boxes) => save({ drawings: [{ picture, boxes }] }), () => image.naturalWidth);
/** What U undoes, last first. */
const answers = [];
let pending = 0;

const showStatus = (text) => (byId("last").textContent = text);

function showBoxes() {
  editor.show(readJsonScript("given-boxes"), predicted);
  editor.allowFire(doubleReview === undefined || byId("given").dataset.given === "fire");
}

/** Show the labels, the boxes and their history as the server has them. */
async function showSaved() {
  const response = await fetch(labels).catch(() => null);
  if (!response?.ok) return showError("The labels could not be fetched. Reload the page to see them.");
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  byId("given").replaceWith(fresh.getElementById("given"));
  // A later edit is on the screen already, and its own reply will bring the boxes up to date.
  if (!pending && !editor.dragging) showBoxes();
}

async function track(request, describe) {
  pending++;
  const reply = await request;
  pending--;
  await inTurn(showSaved);
  showStatus(describe(reply));
}

function save(said) {
  if (!image.naturalWidth) return showStatus("The image has not loaded, so it cannot be labelled.");
  const answer = new Answer([picture], said);
  answers.push(answer);
  showStatus("Saving…");
  track(answer.save("That was not saved."), (reply) => {
    if (!reply?.count) return "Nothing was saved.";
    return `${answer.wasVote(reply) ? "Your vote is saved." : "Saved."}${removedBoxes(reply)}`;
  });
}

function undo() {
  const answer = answers.pop();
  if (!answer) return showStatus("There is nothing to undo.");
  showStatus("Undoing…");
  track(answer.undo("That was not undone."), (reply) => (reply && !reply.kept ? "Undone." : "That could not be undone in full."));
}

for (const button of document.querySelectorAll("[data-label], [data-smoke]")) button.addEventListener("click", () => save(saidBy(button)));
byId("undo")?.addEventListener("click", undo);
new PanZoom(byId("stage"), byId("stage"));
showBoxes();
image.decode().catch(() => {}).then(() => byId("stage").style.setProperty("--shape", image.naturalWidth / image.naturalHeight || 1));
