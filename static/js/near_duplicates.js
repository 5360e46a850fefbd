// The near-duplicates beside a review card, each as large as the card's image. None starts chosen.

import { pictureUrl } from "./answers.js";
import { byId, make } from "./elements.js";

const list = byId("near-duplicate-list");
let current = 0;

export const chosenNearDuplicates = () => [...list.querySelectorAll("input:checked")].map((box) => Number(box.value));

export function showNearDuplicates(pictures) {
  byId("near-duplicates").hidden = byId("choosing").hidden = !pictures.length;
  list.replaceChildren(...pictures.map(tile));
  moveTo(0);
}

/** A tile can be chosen only once its image has loaded. */
function tile(picture, place) {
  const name = `Near-duplicate ${place + 1}`;
  const box = make("input", { type: "checkbox", value: picture, disabled: true, ariaLabel: name, onchange: () => mark(place) });
  const image = make("img", { loading: place < 2 ? "eager" : "lazy", src: pictureUrl(picture, "large"), alt: name, onload: () => (box.disabled = false) });
  return make("div", { className: "choice" }, image, box);
}

function mark(place) {
  current = place;
  for (const [number, each] of [...list.children].entries()) each.classList.toggle("current", number === place);
  byId("chosen").textContent = `Near-duplicate ${place + 1} of ${list.children.length}. You have chosen ${chosenNearDuplicates().length || "none"}.`;
}

function moveTo(place) {
  if (!list.children[place]) return;
  mark(place);
  list.scrollTop = list.children[place].offsetTop;
}

// When the marked tile is scrolled out of view, the mark moves to one that is in view.
list.addEventListener("scroll", () => {
  const inView = (each) => each && each.offsetTop >= list.scrollTop - each.offsetHeight / 2 && each.offsetTop + each.offsetHeight / 2 <= list.scrollTop + list.clientHeight;
  const first = [...list.children].findIndex(inView);
  if (first >= 0 && !inView(list.children[current])) mark(first);
});
byId("previous").addEventListener("click", () => moveTo(current - 1));
byId("next").addEventListener("click", () => moveTo(current + 1));
byId("choose").addEventListener("click", () => {
  moveTo(current);
  list.children[current].querySelector("input").click();
});
