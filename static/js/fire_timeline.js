// Each video's chances of fire and smoke over time, with its events shaded.

import { axis, colour, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

const videos = readJsonScript("videos");
const trace = (points, settings) => line(points.map(([at]) => at), points.map(([, chance]) => 100 * chance), settings);

for (const element of document.querySelectorAll("[data-video]")) {
  const { frames, smoke_frames: smoke, events } = videos[element.dataset.video];
  const shapes = events.map(({ start_s, end_s, label }) => ({
    type: "rect", x0: start_s, x1: end_s, yref: "paper", y0: 0, y1: 1, layer: "below",
    line: { width: 0 }, fillcolor: `${colour(label === "fire" ? "unstable" : "semi_stable")}33`,
  }));
  const traces = [trace(frames, { name: "Fire" })];
  if (smoke.length) traces.push(trace(smoke, { name: "Smoke", line: { color: colour("muted"), width: 1.5, dash: "dot" } }));
  draw(element, traces, {
    shapes,
    showlegend: smoke.length > 0,
    xaxis: axis("Seconds into the video"),
    yaxis: axis(smoke.length ? "Chance (%)" : "Chance of fire (%)", { range: [-4, 104], fixedrange: true }),
  });
}
