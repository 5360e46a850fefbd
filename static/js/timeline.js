// A run's timeline: states over the coal rate and its bands, with flicker below.

import { byId } from "./elements.js";
import { TimeAxis, laneAxis, stateBars } from "./lanes.js";
import { FramePreview } from "./frame_preview.js";
import { asText, axis, colour, draw, line } from "./plot.js";
import { errorOf, showError } from "./server.js";
import { SpanLabeller } from "./span_labels.js";

const element = byId("timeline");
const LANES = { model: "Model", uncertain: "Uncertain", log: "From the log", people: "Labels" };
let data, time, range;
let latestRequest = 0;

async function load() {
  const request = ++latestRequest;
  const query = range ? `?start=${range[0]}&end=${range[1]}` : "";
  const response = await fetch(element.dataset.source + query);
  if (!response.ok) throw await errorOf(response);
  const answer = await response.json();
  if (request !== latestRequest) return;
  [data, time] = [answer, new TimeAxis(answer.axis)];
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

function render() {
  const { lanes, traces } = data;
  const shown = Object.keys(LANES).filter((name) => name === "model" || lanes[name]?.length);
  const named = (names) => names.map((name) => [LANES[name], lanes[name] ?? []]);
  const x = (traces.at ?? []).map(time.toPlot);
  const rates = (traces.coal_rate ?? []).filter((rate) => rate !== null);
  const top = 1.18 * Math.max(data.bands.stable_from, ...rates);
  const quiet = { hoverinfo: "none", hovertemplate: null };
  const fixed = (domain, settings) => ({ domain, fixedrange: true, rangemode: "tozero", ...settings });
  const [flickerTop, frequencyTop] = rates.length ? [0.3, 0.12] : [0.7, 0.3];
  const plotted = [
    ...stateBars(named(shown.filter((name) => name !== "uncertain")), time, quiet),
    ...stateBars(named(["uncertain"]), time, { ...quiet, width: 0.3, marker: { color: colour("muted") } }),
    ...(rates.length ? [line(x, traces.coal_rate, { yaxis: "y2", ...quiet })] : []),
    line(x, traces.flicker, { yaxis: "y3", line: { color: colour("muted"), width: 1 }, ...quiet }),
    line(x, traces.frequency_hz, { yaxis: "y4", mode: "markers", marker: { color: colour("muted"), size: 2.5 }, ...quiet }),
  ];
  return draw(element, plotted, {
    barmode: "overlay",
    hovermode: false,
    dragmode: labeller.active ? "select" : "zoom",
    selectdirection: "h",
    selections: [],
    shapes: [...(rates.length ? bands(data.bands, top) : []), ...chosen()],
    xaxis: { ...time.layout(range), anchor: "y4" },
    yaxis: laneAxis(shown.map((name) => LANES[name]), { domain: [0.76, 1] }),
    yaxis2: axis(`Coal rate (${asText(data.bands.unit)})`, fixed([0.34, 0.73], { range: [-0.03 * top, top], showgrid: false })),
    yaxis3: axis("Flicker<br>(levels)", fixed([frequencyTop + 0.035, flickerTop])),
    yaxis4: axis("Peak<br>(Hz)", fixed([0, frequencyTop])),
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
