// A tus client. It resumes after a dropped connection, a server restart or a reload.

import { ServerError, csrfHeader, errorOf } from "./server.js";

const PIECE_BYTES = 8 * 2 ** 20;
const PIECE = { "Content-Type": "application/offset+octet-stream" };
const LONGEST_WAIT_MS = 10_000;
const TRY_AGAIN = [409, 423, 500, 502, 503, 504];

async function tusRequest(url, method, headers = {}, body = null) {
  const common = { ...csrfHeader, "Tus-Resumable": "1.0.0" };
  const response = await fetch(url, { method, headers: { ...common, ...headers }, body });
  if (TRY_AGAIN.includes(response.status)) throw new Error(response.statusText);
  if (!response.ok && response.status !== 404) throw await errorOf(response);
  return response;
}

const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
const offsetIn = (response) => Number(response.headers.get("Upload-Offset"));

/** The address and offset of this file's upload. It creates the upload if there is none. */
async function locate(endpoint, storageKey, path, file) {
  const known = localStorage.getItem(storageKey);
  if (known) {
    const response = await tusRequest(known, "HEAD");
    if (response.ok) return [known, offsetIn(response)];
  }
  // A small file goes in the request that announces it, and is not worth remembering.
  const small = file.size <= PIECE_BYTES;
  const headers = { "Upload-Length": file.size, "Upload-Metadata": `filename ${base64(path)}`, ...(small && PIECE) };
  const created = await tusRequest(endpoint, "POST", headers, small ? await pieceOf(file, 0) : null);
  if (!created.ok) throw await errorOf(created);
  if (!small) localStorage.setItem(storageKey, created.headers.get("Location"));
  return [created.headers.get("Location"), offsetIn(created)];
}

/** Call this once an import has taken the files over. */
export function forgetUploads(endpoint) {
  for (const key of Object.keys(localStorage)) if (key.startsWith(endpoint)) localStorage.removeItem(key);
}

async function pieceOf(file, offset) {
  try {
    return await file.slice(offset, offset + PIECE_BYTES).arrayBuffer();
  } catch {
    throw new ServerError(`${file.name} was changed or moved. Choose it again.`);
  }
}

/** Send one file. It calls `report(bytes, waiting)` with the number of bytes that have arrived. */
export async function upload(endpoint, { path, file }, report) {
  const storageKey = [endpoint, path, file.size, file.lastModified].join(":");
  let [url, offset, waitMs] = [null, 0, 500];
  while (!url || offset < file.size) {
    try {
      if (url) {
        const response = await tusRequest(url, "PATCH", { "Upload-Offset": offset, ...PIECE }, await pieceOf(file, offset));
        if (!response.ok) throw new ServerError(`The upload of ${path} was cancelled on the server. Choose the file again to restart it.`);
        offset = offsetIn(response);
      } else {
        [url, offset] = await locate(endpoint, storageKey, path, file);
      }
      report(offset, false);
    } catch (error) {
      if (error instanceof ServerError) throw error;
      report(offset, true);
      await new Promise((resolve) => setTimeout(resolve, waitMs));
      [url, waitMs] = [null, Math.min(2 * waitMs, LONGEST_WAIT_MS)];
    }
  }
}
