// A control with a data-key is pressed by that key.

const TYPING = "input:not([type=checkbox]), select, textarea";

/** Whether a key press is meant for the page, and not for a field or the browser. */
export const isCommand = ({ target, ctrlKey, metaKey, altKey }) => !(target.matches(TYPING) || ctrlKey || metaKey || altKey);

addEventListener("keydown", (event) => {
  // A key that is held down must not label a run of images that nobody saw.
  if (!isCommand(event) || event.repeat) return;
  const controls = [...document.querySelectorAll("[data-key]")];
  controls.find((control) => control.dataset.key === event.key.toLowerCase() && control.offsetParent)?.click();
});
