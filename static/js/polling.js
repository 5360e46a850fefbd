// Polling the server, and marking the page as stale when it stops answering.

import { byId } from "./elements.js";

const STALE_MS = 4000;
const ticker = new Worker(new URL("ticker.js", import.meta.url));
const failing = new Set();

export const options = { whileHidden: false };
export const isStale = () => failing.size > 0;
export const everySecond = (work) => ticker.addEventListener("message", work);

/** `show` is given each answer. Returns a function that asks at once. */
export function poll(url, seconds, show, whenStale = () => {}) {
  let [lastAnswerAt, ticks, asked, waiting] = [Date.now(), 0, 0, 0];

  async function ask() {
    const number = ++asked;
    let response;
    waiting++;
    try {
      response = await fetch(url, { headers: { "HX-Request": "true" }, cache: "no-store", signal: AbortSignal.timeout(STALE_MS) });
      if (!response.ok) throw new Error(response.statusText);
      const text = await response.text();
      if (number === asked) show(text);
      lastAnswerAt = Date.now();
      failing.delete(url);
    } catch {
      if (Date.now() - lastAnswerAt >= STALE_MS) {
        failing.add(url);
        const advice = response?.status === 401 ? "You have been signed out. Reload to sign in." : "If this continues, reload the page.";
        const text = `This page is stale: nothing has come from the server since ${new Date(lastAnswerAt).toLocaleTimeString("en-GB")}. ${advice}`;
        if (byId("stale").hidden) byId("stale").textContent = text;
        whenStale();
      }
    }
    waiting--;
    byId("stale").hidden = !isStale();
  }

  everySecond(() => {
    if (++ticks % seconds === 0 && !waiting && (options.whileHidden || !document.hidden)) ask();
  });
  return ask;
}
