// Choosing a span of the timeline, by dragging or by keys, and labelling it.

import { byId } from "./elements.js";
import { isShortcut } from "./keyboard_shortcuts.js";
import { enqueue } from "./label_requests.js";
import { post, send, showError } from "./server.js";

const INSTRUCTIONS = "Drag across the timeline to select a span, or jump to one with the buttons above. Then choose a state.";

export class SpanLabeller {
  active = false;
  /** [from, to], in seconds on the axis. */
  span;
  #at = -1;

  /** `view` has `time()`, `range()`, `reveal(span)` and `refresh()`. */
  constructor(view) {
    this.view = view;
    byId("labelling").addEventListener("click", () => {
      this.active = !this.active;
      byId("labelling").setAttribute("aria-pressed", this.active);
      byId("label-tools").hidden = !this.active;
      this.select(this.active ? this.span : undefined);
      view.refresh();
    });
    for (const button of document.querySelectorAll("[data-state]")) {
      button.addEventListener("click", () => this.#label(button.dataset.state));
    }
    for (const button of document.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => this.#step(button));
    }
    addEventListener("keydown", (event) => this.active && isShortcut(event) && this.#nudge(event));
  }

  select(span) {
    this.span = span?.map(Math.round);
    this.#at = span?.[0] ?? this.#at;
    const clock = (end) => this.view.time().clock(end);
    byId("span").textContent = span ? this.span.map(clock).join(" to ") : this.active ? INSTRUCTIONS : "";
  }

  async #step({ dataset: { step, back, source } }) {
    try {
      const { span } = await send("GET", `${source}?to=${step}&at=${this.#at}&back=${back !== undefined}`);
      if (!span) return (byId("span").textContent = "There is no further span of this kind in that direction.");
      this.select(span);
      this.view.reveal(span);
    } catch (error) {
      showError(error.message);
    }
  }

  /** The arrows move the span's start, and with Shift its end. */
  #nudge(event) {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!way) return;
    event.preventDefault();
    const [left, right] = this.view.range();
    const by = way * Math.ceil((right - left) / 200);
    const [from, to] = this.span ?? [left, left + 1];
    const start = Math.min(Math.max(from + (event.shiftKey ? 0 : by), 0), this.view.time().length_s - 1);
    this.select([start, Math.max(to + (event.shiftKey ? by : 0), start + 1)]);
    this.view.reveal(this.span, { near: false });
  }

  async #label(state) {
    const span = this.span;
    if (!span) return;
    const labels = this.view.time().recordings.map(({ id, at, seconds }) => {
      const [start_s, end_s] = span.map((end) => Math.min(Math.max(Math.round(end - at), 0), seconds));
      return { recording: id, start_s, end_s, state };
    });
    try {
      // All are queued at once, so that a later key's labels are saved after them.
      const within = labels.filter(({ start_s, end_s }) => start_s < end_s);
      await Promise.all(within.map((label) => enqueue(() => post("/api/v1/span-labels/", label))));
      showError();
      if (this.span === span) this.select();
    } catch (error) {
      showError(`The label was not saved. ${error.message}`);
    }
    this.view.refresh();
  }
}
