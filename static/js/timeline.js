// A run's timeline: lanes of states, over the stability index, the coal rate and the flicker.

import { byId } from "./elements.js";
import { FIRING, TimeAxis, VIEWS, fadedWhileOff, laneAxis, stateBars, wordBars } from "./lanes.js";
import { FramePreview } from "./frame_preview.js";
import { asText, axis, colour, draw, line } from "./plot.js";
import { errorOf, showError } from "./server.js";
import { SpanLabeller } from "./span_labels.js";
import { stabilityTrend } from "./stability_trend.js";

const element = byId("timeline");
const LANES = { model: "Model", uncertain: "Uncertain", log: "From the log", people: "Labels", firing: "Burner", view: "Camera view" };
const STATE_LANES = ["model", "log", "people"];
const GAP_PX = 16;
let data, time, range;
let latestRequest = 0;
/** The lanes and traces that have held anything. They keep their place at every zoom. */
const present = new Set(["model"]);

async function load() {
  const request = ++latestRequest;
  const query = range ? `?start=${range[0]}&end=${range[1]}` : "";
  const response = await fetch(element.dataset.source + query);
  if (!response.ok) throw await errorOf(response);
  const answer = await response.json();
  if (request !== latestRequest) return;
  [data, time] = [answer, new TimeAxis(answer.axis)];
  for (const name of Object.keys(LANES)) if (data.lanes[name].length) present.add(name);
  for (const name of ["stability", "coal_rate"]) if (data.traces[name].some((value) => value !== null)) present.add(name);
  for (const note of document.querySelectorAll("[data-without]")) note.hidden = present.has(note.dataset.without);
  await render();
}

function bands({ semi_stable_from: lower, stable_from: upper }, top) {
  const band = (y0, y1, slug, text) => ({
    type: "rect", xref: "paper", x0: 0, x1: 1, yref: "y2", y0, y1, layer: "below",
    line: { width: 0 }, fillcolor: `${colour(slug)}22`,
    label: { text, textposition: "top right", font: { size: 11, color: colour("muted") } },
  });
  return [
    band(-0.03 * top, lower, "unstable", "Unstable"),
    band(lower, upper, "semi_stable", "Semi-stable"),
    band(upper, top, "stable", "Stable"),
  ];
}

function chosen() {
  if (!labeller.span) return [];
  const [x0, x1] = labeller.span.map(time.toPlot);
  return [{ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: `${colour("accent")}22`, line: { color: colour("accent"), width: 1 } }];
}

/** Stack panels of these heights from the top. Return their domains, and the height of the plot. */
function stacked(heightsPx) {
  const panels = Object.entries(heightsPx).filter(([, height]) => height);
  const totalPx = panels.reduce((sum, [, height]) => sum + height + GAP_PX, -GAP_PX);
  let topPx = totalPx + GAP_PX;
  const domains = panels.map(([name, height]) => [name, [(topPx -= height + GAP_PX) / totalPx, (topPx + height) / totalPx]]);
  return [Object.fromEntries(domains), totalPx + 70];
}

function render() {
  const { lanes, traces } = data;
  const rows = Object.keys(LANES).filter((name) => present.has(name));
  const named = (name) => [LANES[name], lanes[name]];
  const x = traces.at.map(time.toPlot);
  const rates = traces.coal_rate.filter((rate) => rate !== null);
  const top = 1.18 * Math.max(data.bands.stable_from, ...rates);
  const [hasIndex, hasRates] = ["stability", "coal_rate"].map((name) => present.has(name));
  const [domains, height] = stacked({
    lanes: Math.max(28 * rows.length, 56),
    stability: hasIndex ? 110 : 0,
    coal: hasRates ? 150 : 0,
    flicker: hasRates || hasIndex ? 62 : 150,
    frequency: hasRates || hasIndex ? 52 : 120,
  });
  const quiet = { hoverinfo: "skip", hovertemplate: null };
  const fixed = (domain, settings) => ({ domain, fixedrange: true, rangemode: "tozero", ...settings });
  const plotted = [
    ...stateBars(STATE_LANES.map(named), time, quiet),
    ...stateBars([named("uncertain")], time, { ...quiet, width: 0.3, marker: { color: colour("muted") } }),
    ...["model", "log"].filter((name) => present.has(name)).map((name) => fadedWhileOff(LANES[name], lanes.firing, time)),
    ...wordBars(FIRING, named("firing"), time, shown()),
    ...wordBars(VIEWS, named("view"), time, shown()),
    ...(hasIndex ? stabilityTrend(traces, x, { yaxis: "y5" }) : []),
    ...(hasRates ? [line(x, traces.coal_rate, { yaxis: "y2", ...quiet })] : []),
    line(x, traces.flicker, { yaxis: "y3", line: { color: colour("muted"), width: 1 }, ...quiet }),
    line(x, traces.frequency_hz, { yaxis: "y4", mode: "markers", marker: { color: colour("muted"), size: 2.5 }, ...quiet }),
  ];
  // Plotly keeps the height that it first measured, unless it is told of a new one.
  if (element.style.height !== `${height}px`) {
    element.style.height = `${height}px`;
    if (element.data) Plotly.Plots.resize(element);
  }
  return draw(element, plotted, {
    barmode: "overlay",
    hovermode: "x",
    dragmode: labeller.active ? "select" : "zoom",
    selectdirection: "h",
    selections: [],
    shapes: [...(hasRates ? bands(data.bands, top) : []), ...chosen()],
    xaxis: { ...time.layout(range), anchor: "y4" },
    yaxis: laneAxis(rows.map((name) => LANES[name]), { domain: domains.lanes }),
    yaxis2: axis(`Coal rate (${asText(data.bands.unit)})`, fixed(domains.coal, { range: [-0.03 * top, top], showgrid: false })),
    yaxis3: axis("Flicker<br>(levels)", fixed(domains.flicker, { nticks: 4 })),
    yaxis4: axis("Peak<br>(Hz)", fixed(domains.frequency, { nticks: 3 })),
    yaxis5: axis("Stability<br>(0 to 100)", fixed(domains.stability, { range: [-4, 104], tickvals: [0, 50, 100] })),
  });
}

/** The second under the pointer, or null outside the plot's area. */
function secondAt({ clientX }) {
  const { left, width } = element.querySelector(".nsewdrag").getBoundingClientRect();
  const [from, to] = shown();
  const share = (clientX - left) / width;
  return share < 0 || share > 1 ? null : from + share * (to - from);
}

function zoom(to) {
  range = to;
  load().catch((error) => showError(error.message));
}

const shown = () => range ?? [0, time.length_s];

/** Show a span's first frame, and bring it into view: with `near`, closely enough to judge it. */
function reveal([from, to], { near = true } = {}) {
  const [left, right] = shown();
  const margin = Math.max(to - from, 30);
  preview.show(from);
  if (left <= from && to <= right && !(near && right - left > 20 * margin)) return render();
  zoom([Math.max(from - margin, 0), Math.min(to + margin, time.length_s)]);
}

const labeller = new SpanLabeller({ time: () => time, range: shown, reveal, refresh: () => zoom(range) });
await load();
const preview = new FramePreview(() => ({ data, time }));
const asked = new URLSearchParams(location.search);
if (asked.has("start")) labeller.select(["start", "end"].map((end) => Number(asked.get(end))));
if (labeller.span) reveal(labeller.span);
else preview.show(0);

byId("play").addEventListener("click", () => preview.play(labeller.span?.[0] ?? shown()[0]));
byId("whole").addEventListener("click", () => zoom(undefined));
element.addEventListener("pointermove", (event) => preview.show(secondAt(event)));
element.addEventListener("click", (event) => event.detail < 2 && !labeller.active && preview.play(secondAt(event)));
element.on("plotly_doubleclick", () => zoom(undefined));
element.on("plotly_selected", (selected) => {
  if (!selected?.range) return;
  labeller.select(selected.range.x.map((end) => time.fromPlot(end)));
  render();
});
element.on("plotly_relayout", (change) => {
  if ("xaxis.range[0]" in change) zoom([0, 1].map((end) => time.fromPlot(change[`xaxis.range[${end}]`])));
});
