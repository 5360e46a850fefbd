// The review of burner clips. Keys act at once on the clip that is shown, and are saved in order.
import { byId } from "./elements.js";
import "./keyboard_shortcuts.js";
import { enqueue } from "./label_requests.js";
import { post, showError } from "./server.js";

const PRELOADED = 2;
const clips = [...document.querySelectorAll("[data-recording]")];
const videoOf = (clip) => clip.querySelector("video");
/** The clips that the server has confirmed an answer for. */
const answered = new Set();
/** For each clip that has been passed, the seconds that were answered, or null for a skip. */
const passed = [];

const current = () => clips[passed.length];
const say = (text) => (byId("last").textContent = text);

/** How many of a clip's seconds have been on the screen, from its start. */
function playedSeconds(clip) {
  const { played } = videoOf(clip);
  const untilS = played.length && played.start(0) < 1 ? played.end(0) : 0;
  return Math.min(Math.ceil(untilS), Number(clip.dataset.length));
}

function show() {
  const clip = current();
  for (const each of clips) {
    each.hidden = each !== clip;
    videoOf(each).pause();
  }
  for (const video of clips.slice(passed.length, passed.length + 1 + PRELOADED).map(videoOf)) {
    if (!video.src) Object.assign(video, { preload: "auto", src: video.dataset.src });
  }
  byId("finished").hidden = Boolean(clip);
  if (clip) videoOf(clip).play().catch(() => {}); // the next clip may interrupt it
  showTally();
}

function showTally() {
  const [tally, more] = [byId("tally"), byId("more")];
  tally.textContent = `${answered.size} saved, ${tally.dataset.waiting - answered.size} waiting`;
  if (more) more.search = `skipped=${Number(more.dataset.skipped) + passed.filter((seconds) => !seconds).length}`;
}

async function save(clip, seconds, answer) {
  const start_s = Number(clip.dataset.start);
  const span = { recording: clip.dataset.recording, start_s, end_s: start_s + seconds };
  try {
    await enqueue(() => post("/api/v1/burner/review-spans/answer/", { ...span, answer }));
    answered[answer ? "add" : "delete"](clip);
    showTally();
  } catch (error) {
    showError(`${answer ? "An answer was not saved" : "An answer was not undone"}. ${error.message}`);
  }
}

for (const clip of clips) {
  videoOf(clip).addEventListener("timeupdate", () => (clip.querySelector("[data-played]").textContent = playedSeconds(clip)));
}

for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => {
    const [clip, { answer, name }] = [current(), button.dataset];
    if (!clip) return;
    if (!playedSeconds(clip)) return say("The clip had not begun to play, so nothing was labelled.");
    const seconds = answer === "unclear" ? Number(clip.dataset.length) : playedSeconds(clip);
    save(clip, seconds, answer);
    passed.push(seconds);
    say(`You answered for ${seconds} s: ${name}.`);
    show();
  });
}

byId("skip").addEventListener("click", () => {
  if (!current()) return;
  passed.push(null);
  say("You skipped a clip.");
  show();
});

byId("undo").addEventListener("click", () => {
  if (!passed.length) return say("There is nothing to undo.");
  const seconds = passed.pop();
  if (seconds) save(current(), seconds, "");
  say("Undone.");
  show();
});

show();
