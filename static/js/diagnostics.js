// The plots on a burner model's page. Which of them it has depends on the method.

import { STATES, axis, colour, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

const { names, states, explained_variance: shares } = readJsonScript("diagnostics");
const SYMBOLS = ["circle", "diamond", "x"];
const drawIfShown = (id, ...plot) => document.getElementById(id) && draw(document.getElementById(id), ...plot);

const clouds = states.map(({ points }, hidden) => ({
  x: points.map(([x]) => x),
  y: points.map(([, y]) => y),
  mode: "markers",
  name: STATES[names[hidden]].label,
  legendrank: names[hidden],
  marker: { color: colour(STATES[names[hidden]].slug), symbol: SYMBOLS[names[hidden]], size: 6, opacity: 0.8 },
}));
drawIfShown("scatter", clouds.filter(({ x }) => x.length), {
  showlegend: true,
  legend: { orientation: "h", y: 1, yanchor: "bottom" },
  xaxis: axis("First component"),
  yaxis: axis("Second component"),
});

let kept = 0;
const totals = [0, ...shares].map((share) => (kept += 100 * share));
const curve = line([...totals.keys()], totals, { mode: "lines+markers", marker: { size: 4 } });
drawIfShown("variance", [curve], {
  xaxis: axis("Components"),
  yaxis: axis("Variance kept (%)", { range: [0, 104] }),
});
