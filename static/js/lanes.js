// States as coloured bars on a time axis. Positions are seconds from the campaign's start.

import { STATES, asText, axis, colour } from "./plot.js";

export class TimeAxis {
  constructor(described) {
    Object.assign(this, described);
    // Plotly has no time zones, so the site's wall clock is passed to it as if it were UTC.
    this.originMs = this.origin && Date.parse(`${this.origin}Z`);
  }

  toPlot = (seconds) => (this.origin ? this.originMs + 1000 * seconds : seconds);

  fromPlot(value) {
    if (!this.origin) return value;
    const [day, time = "00:00"] = value.split(" ");
    return (Date.parse(`${day}T${time}Z`) - this.originMs) / 1000;
  }

  clock(seconds) {
    if (!this.origin) return `${Math.floor(seconds)} s`;
    return new Date(this.toPlot(seconds)).toISOString().slice(0, 19).replace("T", " ");
  }

  recordingAt = (seconds) => this.recordings.findLast(({ at, seconds: length }) => at <= seconds && seconds < at + length);

  layout(range = [0, this.length_s]) {
    const title = this.origin ? `Time (${asText(this.zone)})` : "Seconds, with the recordings end to end";
    return axis(title, { type: this.origin ? "date" : "linear", range: range.map(this.toPlot) });
  }
}

/** A trace for each state, from lanes given as [name, bars], a bar being [state, from, to]. */
export function stateBars(lanes, time, settings = {}) {
  return STATES.map(({ slug, label }, state) => {
    const bars = lanes.flatMap(([name, all]) => all.filter(([own]) => own === state).map((bar) => [name, ...bar]));
    return {
      type: "bar",
      orientation: "h",
      name: label,
      y: bars.map(([name]) => name),
      base: bars.map(([, , from]) => time.toPlot(from)),
      x: bars.map(([, , from, to]) => time.toPlot(to) - time.toPlot(from)),
      width: 0.72,
      zorder: Number(slug === "unstable"),
      // The outline keeps a one-second flame-out visible at any zoom.
      marker: { color: colour(slug), line: { color: colour(slug), width: slug === "stable" ? 0 : 1 } },
      hovertemplate: `${label}<extra></extra>`,
      ...settings,
    };
  });
}

export const laneAxis = (names, settings = {}) =>
  axis("", {
    type: "category",
    categoryarray: names,
    range: [names.length - 0.5, -0.5],
    fixedrange: true,
    showgrid: false,
    ticklabelstandoff: 8,
    ...settings,
  });
