// The wall's sound. It beeps while an active alarm is not acknowledged, or the page is stale.

import { byId } from "./elements.js";
import { everySecond, isStale, options } from "./polling.js";

const KEY = "flameweb-sound";
const [ALARM_HZ, STALE_HZ] = [880, 440];
const button = byId("sound");
let audio = null;

function beep(hertz) {
  const [tone, volume] = [new OscillatorNode(audio, { frequency: hertz }), new GainNode(audio, { gain: 0.3 })];
  volume.gain.setTargetAtTime(0, audio.currentTime + 0.3, 0.02);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.45);
}

function setSound(on) {
  localStorage.setItem(KEY, on);
  options.whileHidden = on;
  Object.assign(button, { ariaPressed: on, textContent: `Alarm sound is ${on ? "on" : "off"}` });
  audio?.close();
  audio = on ? new AudioContext() : null;
}

button.addEventListener("click", () => {
  setSound(!audio);
  if (audio) beep(ALARM_HZ); // so that the operator can set the volume
});
// After a reload, a browser may keep a page silent until somebody has clicked on it.
addEventListener("click", () => audio?.resume());

everySecond(() => {
  byId("sound-blocked").hidden = audio?.state !== "suspended";
  if (audio?.state !== "running") return;
  if (isStale()) beep(STALE_HZ);
  else if ("sounding" in byId("active-alarms").dataset) beep(ALARM_HZ);
});
setSound(localStorage.getItem(KEY) === "true");
