// Pressing a key clicks the visible control whose data-key names it.

const TYPING = "input:not([type=checkbox]), select, textarea";

/** Whether a key press is meant for the page, and not for a field or the browser. */
export const isShortcut = ({ target, ctrlKey, metaKey, altKey }) => !(target.matches(TYPING) || ctrlKey || metaKey || altKey);

addEventListener("keydown", (event) => {
  // A key that is held down must not label a run of images that nobody saw.
  if (!isShortcut(event) || event.repeat) return;
  const controls = [...document.querySelectorAll("[data-key]")];
  controls.find((control) => control.dataset.key === event.key.toLowerCase() && control.offsetParent)?.click();
});
