// A queue that sends requests one after another, so that the server sees them in the order of the keys.

let latestRequest = Promise.resolve();
let unsaved = 0;

/** Call `request` once all earlier requests have ended, whether they succeeded or not. */
export function inTurn(request) {
  const done = latestRequest.then(request);
  latestRequest = done.catch(() => {});
  return done;
}

/** Like `inTurn`, for a request that saves something. Until it ends, leaving the page asks first. */
export function enqueue(request) {
  unsaved++;
  return inTurn(request).finally(() => unsaved--);
}

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
