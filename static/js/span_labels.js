// Labelling on the timeline: drag across a span, then press a state's key or button.

import { post, trouble } from "./server.js";

const INVITATION = "Drag across the timeline, then choose a state.";

export class SpanLabeller {
  active = false;
  #span;
  #status = document.getElementById("span");

  constructor({ time, changed }) {
    Object.assign(this, { time, changed });
    const [toggle, tools] = ["labelling", "label-tools"].map((id) => document.getElementById(id));
    toggle.addEventListener("click", () => {
      this.active = !this.active;
      toggle.setAttribute("aria-pressed", this.active);
      tools.hidden = !this.active;
      this.select();
      changed();
    });
    const buttons = [...tools.querySelectorAll("[data-state]")];
    for (const button of buttons) button.addEventListener("click", () => this.#label(button.dataset.state));
    addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
      if (!this.active || target.matches("input") || ctrlKey || metaKey || altKey) return;
      buttons.find((button) => button.dataset.key === key)?.click();
    });
  }

  select(span) {
    this.#span = span?.map(Math.round);
    this.#status.textContent = span ? this.#span.map((end) => this.time().clock(end)).join(" to ") : INVITATION;
  }

  async #label(state) {
    if (!this.#span) return;
    try {
      for (const { id, at, seconds } of this.time().recordings) {
        const [start_s, end_s] = this.#span.map((end) => Math.min(Math.max(Math.round(end - at), 0), seconds));
        if (start_s < end_s) await post("/api/v1/span-labels/", { recording: id, start_s, end_s, state });
      }
      trouble();
      this.select();
    } catch (error) {
      trouble(`The label was not saved. ${error.message}`);
    }
    this.changed();
  }
}
