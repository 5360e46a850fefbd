// What every page does.

import { csrfHeader, trouble } from "./server.js";

addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrfHeader));

addEventListener("htmx:afterRequest", ({ detail }) => {
  const saving = detail.requestConfig.verb === "post";
  if (detail.successful) trouble();
  else if (saving) trouble("That was not saved. Check the connection and your role, and try again.");
  else trouble("The server is not answering, so this page may be out of date.");
});

addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("input", ({ target }) => {
  target.closest("[data-save-when-changed]")?.querySelector("button").removeAttribute("hidden");
});
