// Saving labels, and undoing them, one request after another.

import { post, send } from "./server.js";

export const LABELS = { fire: "Fire", non_fire: "Not fire", unclear: "Can't tell" };
export const thumbnail = (picture) => `/data/pictures/${picture}/small.jpg`;

let latestRequest = Promise.resolve();
let unsaved = 0;

export function enqueue(request) {
  unsaved++;
  const done = latestRequest.then(request).finally(() => unsaved--);
  latestRequest = done.catch(() => {});
  return done;
}

export const save = (answer) => enqueue(() => post("/api/v1/answers/", answer));
export const undoBatch = (batch) => enqueue(() => send("DELETE", `/api/v1/answers/${batch}/`));

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
