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

/** Each lane's values by their numbers, in the wall's colours. */
export const VIEWS = [
  { label: "OK", fill: "sunken", ink: "muted" },
  { label: "Dirty", fill: "no_signal", ink: "panel", outline: "no_signal", pattern: "." },
  { label: "Moved", fill: "no_signal", ink: "panel", outline: "no_signal", pattern: "/" },
];
export const FIRING = [
  { label: "Off", fill: "line", ink: "ink", outline: "muted" },
  { label: "Firing", fill: "sunken", ink: "muted" },
];

/** The trace of one value, from lanes given as [name, bars], a bar being [value, from, to]. */
function barsOf(value, lanes, time) {
  const bars = lanes.flatMap(([name, all]) => all.filter(([own]) => own === value).map((bar) => [name, ...bar]));
  return {
    type: "bar",
    orientation: "h",
    y: bars.map(([name]) => name),
    base: bars.map(([, , from]) => time.toPlot(from)),
    x: bars.map(([, , from, to]) => time.toPlot(to) - time.toPlot(from)),
    width: 0.72,
  };
}

/** A trace for each state. */
export function stateBars(lanes, time, settings = {}) {
  return STATES.map(({ slug, label }, state) => ({
    ...barsOf(state, lanes, time),
    name: label,
    zorder: Number(slug === "unstable"),
    // The outline keeps a one-second flame-out visible at any zoom.
    marker: { color: colour(slug), line: { color: colour(slug), width: slug === "stable" ? 0 : 1 } },
    hovertemplate: `${label}<extra></extra>`,
    ...settings,
  }));
}

/** A trace for each of `values`, with its word on the bars that are long enough to hold it. */
export function wordBars(values, lane, time, [left, right]) {
  return values.map(({ label, fill, ink, outline, pattern = "" }, value) => ({
    ...barsOf(value, [lane], time),
    name: label,
    text: lane[1].filter(([own]) => own === value).map(([, from, to]) => (to - from > 0.06 * (right - left) ? label : "")),
    textposition: "inside",
    insidetextanchor: "middle",
    textangle: 0,
    constraintext: "none",
    textfont: { size: 11, color: colour(ink) },
    zorder: Number(Boolean(outline)),
    marker: {
      color: colour(fill),
      pattern: { shape: pattern, bgcolor: colour(fill), fgcolor: colour(ink), fgopacity: 0.35, size: 6, solidity: 0.15 },
      line: { color: colour(outline ?? fill), width: outline ? 1 : 0 },
    },
    hoverinfo: "skip",
  }));
}

/** Fades a lane of states where the burner was off, since no flame is then no fault. */
export const fadedWhileOff = (name, firing, time) => ({
  ...barsOf(0, [[name, firing]], time),
  width: 0.9,
  zorder: 2,
  marker: { color: colour("panel"), opacity: 0.78, line: { width: 0 } },
  hoverinfo: "skip",
});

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
