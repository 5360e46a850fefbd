// The drop zone: choose files or folders, send them, and start their import.
// A form's `data-upload` may name another route, whose job does more than import them.

import { post, showError } from "./server.js";
import { forgetUploads, upload } from "./tus.js";

const PARALLEL_UPLOADS = 3;
const form = document.querySelector("[data-upload]");
const zone = form.querySelector(".dropzone");
const [status, bar] = [zone.querySelector("[data-status]"), zone.querySelector("progress")];
const chosen = new Map();

const size = (bytes) => (bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`);
const totalBytes = () => [...chosen.values()].reduce((sum, { file }) => sum + file.size, 0);

function add(entries) {
  for (const entry of entries) chosen.set(`${entry.path}:${entry.file.size}:${entry.file.lastModified}`, entry);
  const names = [...chosen.values()].map(({ path }) => path);
  const which = names.length > 3 ? `${names.length.toLocaleString("en")} files` : names.join(", ");
  status.textContent = names.length ? `${which} (${size(totalBytes())})` : "";
}

async function filesUnder(entry) {
  if (entry.isFile) {
    return [{ path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  }
  const [reader, found] = [entry.createReader(), []];
  // A reader gives a folder's entries a hundred at a time.
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(await Promise.all(some.map(filesUnder)));
  }
  return found.flat(2);
}

async function datasetId() {
  if (!form.dataset.dataset) {
    const given = new FormData(form);
    const names = ["kind", "name", "burner", "name_pattern", "name_encoding"];
    const fields = names.map((name) => [name, given.get(name) || undefined]);
    const dataset = await post("/api/v1/datasets/", Object.fromEntries(fields));
    form.dataset.dataset = dataset.id;
    // After a reload, the dataset's own page resumes the upload.
    history.replaceState(null, "", dataset.page);
  }
  return form.dataset.dataset;
}

async function sendAll(endpoint) {
  const [queue, total] = [chosen.entries(), totalBytes()];
  let arrived = 0;
  async function sender() {
    for (const [key, entry] of queue) {
      let mine = 0;
      await upload(endpoint, entry, (bytes, waiting) => {
        [arrived, mine] = [arrived + bytes - mine, bytes];
        bar.value = arrived / (total || 1);
        status.textContent = `${size(arrived)} of ${size(total)}${waiting ? ". Waiting for the server…" : ""}`;
      });
      chosen.delete(key);
    }
  }
  const outcomes = await Promise.allSettled(Array.from({ length: PARALLEL_UPLOADS }, sender));
  const failure = outcomes.find(({ reason }) => reason);
  if (failure) throw failure.reason;
}

for (const button of form.querySelectorAll("[data-choose]")) {
  const input = form.elements[button.dataset.choose];
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () =>
    add([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }))),
  );
}

zone.addEventListener("dragleave", () => zone.classList.remove("over"));
zone.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("over");
});
zone.addEventListener("drop", async (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  add((await Promise.all(entries.map(filesUnder))).flat());
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!chosen.size) return showError("Choose some files first.");
  const buttons = form.querySelectorAll("button");
  for (const button of buttons) button.disabled = true;
  bar.hidden = false;
  showError();
  try {
    const id = await datasetId();
    const dataset = `/api/v1/datasets/${id}`;
    await sendAll(`${dataset}/uploads/`);
    const job = await post(form.dataset.upload || `${dataset}/import/`, { dataset: id });
    forgetUploads(`${dataset}/uploads/`);
    location.assign(`/jobs/${job.id}/`);
  } catch (error) {
    showError(error.message);
    for (const button of buttons) button.disabled = false;
  }
});
