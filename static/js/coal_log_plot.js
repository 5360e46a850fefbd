// The chosen tag of each log, on a campaign's page.

import { asText, axis, colour, draw, line } from "./plot.js";
import { readJsonScript } from "./server.js";

for (const element of document.querySelectorAll("[data-log]")) {
  const { log, zone, unit } = element.dataset;
  const points = readJsonScript(log);
  // Swedish writes dates as Plotly reads them: 2025-03-17 14:00:00.
  const clock = new Intl.DateTimeFormat("sv", { timeZone: zone, dateStyle: "short", timeStyle: "medium" });
  const held = { line: { color: colour("accent"), width: 1.5, shape: "hv" } };
  const trace = line(points.map(([time]) => clock.format(1000 * time)), points.map(([, value]) => value), held);
  draw(element, [trace], { xaxis: axis(`Time (${asText(zone)})`), yaxis: axis(asText(unit)) });
}
