// A job's loss curves, redrawn each time its status refreshes.

import { axis, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

const plots = new Map();

function plotFor(stage) {
  if (!plots.has(stage)) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const panel = make("section", { className: "panel" });
    plots.set(stage, make("div", { className: "plot" }));
    panel.append(make("h2", { textContent: stage }), plots.get(stage));
    document.getElementById("curves").append(panel);
    for (const plot of plots.values()) if (plot.data) Plotly.Plots.resize(plot);
  }
  return plots.get(stage);
}

function render() {
  for (const [stage, points] of Object.entries(readJsonScript("losses"))) {
    const curve = line(points.map(([step]) => step), points.map(([, loss]) => loss));
    draw(plotFor(stage), [curve], { xaxis: axis("Training step"), yaxis: axis("Loss (lower is better)"), uirevision: stage });
  }
}

render();
addEventListener("htmx:afterSettle", render);
