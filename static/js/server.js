// Talking to the server from a signed-in page.

export const csrfHeader = { "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content };

/** The server rejected the request, so trying again will not help. */
export class ServerError extends Error {}

export async function errorOf(response) {
  const body = await response.json().catch(() => ({}));
  return new ServerError(body.detail ?? (Object.values(body).flat().join(" ") || response.statusText));
}

export async function send(method, url, data) {
  const headers = { ...csrfHeader, "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(data) });
  if (!response.ok) throw await errorOf(response);
  return response.json();
}

export const post = (url, data = {}) => send("POST", url, data);

/** Show an error message. With no text, hide it. */
export function showError(text = "") {
  Object.assign(document.getElementById("page-error"), { textContent: text, hidden: !text });
}

export const readJsonScript = (id) => JSON.parse(document.getElementById(id).textContent);
