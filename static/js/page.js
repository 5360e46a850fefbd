// What every page does.

import { csrfHeader, showError } from "./server.js";

addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrfHeader));

addEventListener("htmx:afterRequest", ({ detail }) => {
  const saving = detail.requestConfig.verb === "post";
  if (detail.successful) showError();
  else if (saving) showError("That was not saved. Check the connection and your role, and try again.");
  else showError("The server is not answering, so this page may be out of date.");
});

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("input", ({ target }) => {
  target.closest("[data-save-when-changed]")?.querySelector("button").removeAttribute("hidden");
});

// The server enforces roles. Disabling buttons only saves the user from trying.
const ROLES = ["viewer", "reviewer", "engineer", "administrator"];
const userRank = ROLES.indexOf(document.querySelector("main").dataset.user);

function disableForbiddenButtons() {
  for (const button of document.querySelectorAll("main :is(form[method=post], form[data-upload], [data-role]) button")) {
    const needed = button.closest("[data-role]")?.dataset.role ?? "engineer";
    if (userRank < ROLES.indexOf(needed)) Object.assign(button, { disabled: true, title: `This needs the ${needed} role.` });
  }
}
if (userRank >= 0) {
  disableForbiddenButtons();
  for (const change of ["htmx:afterSettle", "refreshed"]) addEventListener(change, disableForbiddenButtons);
}
