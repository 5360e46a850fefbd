// The review of burner clips. Keys act at once on the clip that is shown, and are saved in order.
import { byId } from "./elements.js";
import "./keyboard_shortcuts.js";
import { enqueue } from "./label_requests.js";
import { post, showError } from "./server.js";

const PRELOADED = 2;
const clips = [...document.querySelectorAll("[data-answer-url]")];
const videoOf = (clip) => clip.querySelector("video");
/** The clips that the server has confirmed an answer for. */
const answered = new Set();
/** For each clip that has been passed, whether it was answered or only skipped. */
const passed = [];
/** The clip whose picture is on the screen. */
let seen;

const current = () => clips[passed.length];
const say = (text) => (byId("last").textContent = text);

function show() {
  const clip = current();
  seen = undefined;
  for (const each of clips) {
    each.hidden = each !== clip;
    videoOf(each).pause();
  }
  for (const video of clips.slice(passed.length, passed.length + 1 + PRELOADED).map(videoOf)) {
    if (!video.src) Object.assign(video, { preload: "auto", src: video.dataset.src });
  }
  byId("finished").hidden = Boolean(clip);
  if (!clip) return;
  const video = videoOf(clip);
  const markSeen = () => requestAnimationFrame(() => current() === clip && (seen = clip));
  if (video.readyState >= video.HAVE_CURRENT_DATA) markSeen();
  else video.addEventListener("loadeddata", markSeen, { once: true });
  video.play().catch(() => {}); // the next clip may interrupt it
}

function showTally() {
  const { dataset } = byId("tally");
  byId("tally").textContent = `${answered.size} saved, ${dataset.waiting - answered.size} waiting`;
}

async function save(clip, answer) {
  try {
    const span = await enqueue(() => post(clip.dataset.answerUrl, { answer }));
    answered[span.answered ? "add" : "delete"](clip);
    showTally();
  } catch (error) {
    showError(`${answer ? "An answer was not saved" : "An answer was not undone"}. ${error.message}`);
  }
}

for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => {
    if (!current()) return;
    if (seen !== current()) return say("The clip had not appeared yet, so nothing was labelled.");
    save(seen, button.dataset.answer);
    passed.push(true);
    say(`You answered: ${button.dataset.name}.`);
    show();
  });
}

byId("skip").addEventListener("click", () => {
  if (!current()) return;
  passed.push(false);
  say("You skipped a clip.");
  show();
});

byId("undo").addEventListener("click", () => {
  if (!passed.length) return say("There is nothing to undo.");
  if (passed.pop()) save(current(), "");
  say("Undone.");
  show();
});

showTally();
show();
