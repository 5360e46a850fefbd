// Every method's timeline, stacked on one time axis.

import { TimeAxis, laneAxis, stateBars } from "./lanes.js";
import { draw } from "./plot.js";
import { readJsonScript } from "./server.js";

const trial = readJsonScript("trial");
const time = new TimeAxis(trial.axis);
const lanes = [["Labels", trial.labels], ...trial.methods.map(({ label, lane }) => [label, lane])];
const shown = lanes.filter(([, bars]) => bars.length);

draw(document.getElementById("lanes"), stateBars(shown, time), {
  barmode: "overlay",
  xaxis: time.layout(),
  yaxis: laneAxis(shown.map(([name]) => name)),
});
