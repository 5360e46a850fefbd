// Each video's chance of fire over time, with its events shaded.

import { axis, colour, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

const videos = readJsonScript("videos");

for (const element of document.querySelectorAll("[data-video]")) {
  const { frames, events } = videos[element.dataset.video];
  const shapes = events.map(({ start_s, end_s }) => ({
    type: "rect", x0: start_s, x1: end_s, yref: "paper", y0: 0, y1: 1, layer: "below",
    line: { width: 0 }, fillcolor: `${colour("unstable")}33`,
  }));
  const trace = line(frames.map(([at]) => at), frames.map(([, chance]) => 100 * chance));
  draw(element, [trace], {
    shapes,
    xaxis: axis("Seconds into the video"),
    yaxis: axis("Chance of fire (%)", { range: [-4, 104], fixedrange: true }),
  });
}
