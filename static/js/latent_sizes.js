// Reconstruction error against latent size.

import { axis, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

const trials = readJsonScript("trials");
const curve = line(trials.map(({ size }) => size), trials.map(({ error }) => error), { mode: "lines+markers" });

draw(document.getElementById("errors"), [curve], {
  xaxis: axis("Latent size", { type: "category" }),
  yaxis: axis("Mean squared error", { rangemode: "tozero", exponentformat: "none" }),
});
