// The stability index, as a trend and in words. Each point is the lowest of the seconds that it covers.

import { colour, line } from "./plot.js";

/** Such as "Stability 34 of 100 (dimmer, lifted)". It is empty where there is no index. */
export function stabilityText({ stability, causes, bucket_s: bucketS }, point) {
  if (typeof stability[point] !== "number") return "";
  const name = bucketS === 1 ? "Stability" : `Lowest stability in ${bucketS} s:`;
  return `${name} ${stability[point]} of 100${causes[point] ? ` (${causes[point]})` : ""}`;
}

export function stabilityTrend(traces, x, settings) {
  const { stability } = traces;
  // A line does not show a point that has no neighbour.
  const alone = stability.map((_, point) => [point - 1, point + 1].every((next) => typeof stability[next] !== "number"));
  const dots = stability.map((index, point) => (alone[point] ? index : null));
  return [
    line(x, stability, {
      name: "Stability",
      text: stability.map((_, point) => stabilityText(traces, point)),
      hovertemplate: "%{text}<extra></extra>",
      hoverlabel: { bgcolor: colour("panel"), bordercolor: colour("line"), font: { color: colour("ink") } },
      ...settings,
    }),
    line(x, dots, { mode: "markers", marker: { color: colour("accent"), size: 4 }, hoverinfo: "skip", ...settings }),
  ];
}
