// Saving and undoing answers for pictures.

import { enqueue } from "./label_requests.js";
import { post, send, showError } from "./server.js";

export const LABELS = { fire: "Fire", non_fire: "Not fire", unclear: "Can't tell" };
export const pictureUrl = (picture, size) => `/data/pictures/${picture}/${size}.jpg`;
export const images = (count) => `${count} image${count === 1 ? "" : "s"}`;
export const SMOKE_LABELS = { true: "Smoke", false: "No smoke" };
export const removedBoxes = ({ boxes_removed: count }) => (count ? ` That removed ${count} box${count === 1 ? "" : "es"}. Press U to undo it.` : "");

/** What a button with `data-label` or `data-smoke` says. */
export const saidBy = ({ dataset }) => ("label" in dataset ? { label: dataset.label } : { smoke: JSON.parse(dataset.smoke) });

/** The pictures that the error on screen is about. It stays until one of them is answered again. */
let failed = [];

/** `crypto.randomUUID` needs HTTPS, which a plant's network may not have. */
function newBatch() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", digit);
}

/** An answer names its own batch, so that it can be undone before the server has replied. */
export class Answer {
  #batch = newBatch();

  /** `said` has any of `label`, `smoke` and `drawings`. What it leaves out stays as it is. */
  constructor(pictures, said) {
    Object.assign(this, { pictures, said });
  }

  /** Whether the server's reply shows that the label is only a vote so far. */
  wasVote({ pictures }) {
    return "label" in this.said && pictures.some(({ label }) => label !== this.said.label);
  }

  /** Resolves to the server's reply, or shows an error that starts with `failure` and resolves to null. */
  save(failure) {
    const request = () => post("/api/v1/answers/", { pictures: this.pictures, ...this.said, batch: this.#batch });
    return this.#send(request, failure, "Your answer was not saved for {}, because of a conflict that is for an engineer to settle.");
  }

  /** Like `save`. It is sent even if the save failed, since only the save's reply may have been lost. */
  undo(failure) {
    const request = () => send("DELETE", `/api/v1/answers/${this.#batch}/`);
    return this.#send(request, failure, "Your answer stays for {}, because of a later label or a conflict that is for an engineer to settle.");
  }

  async #send(request, failure, refusal) {
    try {
      const reply = await enqueue(request);
      if (reply.kept) this.#report(refusal.replace("{}", images(reply.kept)));
      else if (this.pictures.some((picture) => failed.includes(picture))) showError();
      return reply;
    } catch (error) {
      this.#report(`${failure} ${error.message}`);
      return null;
    }
  }

  #report(text) {
    failed = this.pictures;
    showError(text);
  }
}
