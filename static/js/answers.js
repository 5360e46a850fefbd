// Saving labels, and undoing them, one request after another.

import { post, send } from "./server.js";

export const LABELS = { fire: "Fire", non_fire: "Not fire", unclear: "Can't tell" };
export const thumbnail = (picture) => `/data/pictures/${picture}/small.jpg`;

let line = Promise.resolve();
let unsaved = 0;

function inTurn(request) {
  unsaved++;
  const done = line.then(request).finally(() => unsaved--);
  line = done.catch(() => {});
  return done;
}

export const save = (answer) => inTurn(() => post("/api/v1/answers/", answer));
export const takeBack = (batch) => inTurn(() => send("DELETE", `/api/v1/answers/${batch}/`));

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
