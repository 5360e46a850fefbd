// The picture beside the timeline: the frame under the cursor, or a clip from there.

import { FIRING, VIEWS } from "./lanes.js";
import { STATES } from "./plot.js";
import { stabilityText } from "./stability_trend.js";

export class FramePreview {
  #frame = document.getElementById("frame");
  #clip = document.getElementById("clip");
  #caption = document.getElementById("moment");
  #wanted = null;
  #loading = false;

  constructor(current) {
    this.current = current;
    this.#clip.addEventListener("ended", () => this.#useClip(false));
    this.#clip.addEventListener("error", () => this.#useClip(false));
  }

  /** One frame loads at a time, and then the latest that was asked for. */
  async show(second) {
    if (second === null || !this.#clip.hidden) return;
    this.#wanted = second;
    if (this.#loading) return;
    this.#loading = true;
    for (let shown; shown !== this.#wanted; ) {
      shown = this.#wanted;
      const url = this.#media(shown, "jpg");
      if (url) {
        this.#frame.src = url;
        await this.#frame.decode().catch(() => {});
      }
      this.#frame.style.visibility = url ? "visible" : "hidden";
      this.#describe(shown);
    }
    this.#loading = false;
  }

  play(second) {
    const url = second !== null && this.#media(second, "mp4");
    if (!url) return;
    this.#describe(second);
    Object.assign(this.#clip, { poster: this.#frame.src, autoplay: true, src: url });
    this.#useClip(true);
  }

  #useClip(playing) {
    [this.#clip.hidden, this.#frame.hidden] = [!playing, playing];
  }

  #media(second, type) {
    const recording = this.current().time.recordingAt(second);
    return recording && `/data/recordings/${recording.id}/${Math.floor(second - recording.at)}.${type}`;
  }

  #describe(second) {
    const { data, time } = this.current();
    const valueIn = (lane) => data.lanes[lane].findLast(([, from, to]) => from <= second && second < to)?.[0];
    const state = valueIn("model") ?? 3;
    const point = Math.floor((second - data.traces.at[0]) / data.traces.bucket_s + 0.5);
    const rate = data.traces.coal_rate[point];
    const name = Object.assign(document.createElement("strong"), {
      className: `state ${STATES[state].slug}`,
      textContent: STATES[state].label,
    });
    const where = time.origin ? time.clock(second) : (time.recordingAt(second)?.name ?? "");
    const coal = typeof rate === "number" ? ` · ${rate.toFixed(1)} ${data.bands.unit}` : "";
    const [firing, view] = [FIRING[valueIn("firing")], VIEWS[valueIn("view")]];
    const conditions = [firing && `Burner: ${firing.label}`, view && `Camera view: ${view.label}`].filter(Boolean).join(" · ");
    const lines = [where, stabilityText(data.traces, point), conditions].filter(Boolean);
    this.#caption.replaceChildren(name, coal, ...lines.flatMap((text) => [document.createElement("br"), text]));
  }
}
