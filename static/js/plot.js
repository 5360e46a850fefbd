// One look for every plot, in the page's own colours.

export const STATES = [
  { slug: "stable", label: "Stable" },
  { slug: "semi_stable", label: "Semi-stable" },
  { slug: "unstable", label: "Unstable" },
  { slug: "no_signal", label: "No signal" },
];

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Escape a user's text, because Plotly interprets HTML tags such as <a>. */
export const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export function axis(title = "", settings = {}) {
  const lines = { gridcolor: colour("sunken"), linecolor: colour("line"), zeroline: false };
  return { title: { text: title, standoff: 8 }, automargin: true, ...lines, ...settings };
}

export function draw(element, traces, layout) {
  const look = {
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: colour("muted") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    margin: { l: 10, r: 10, t: 10, b: 10 },
    showlegend: false,
  };
  const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset" };
  return Plotly.react(element, traces, { ...look, ...layout }, config);
}

export const line = (x, y, settings = {}) => ({
  x,
  y,
  mode: "lines",
  line: { color: colour("accent"), width: 1.5 },
  ...settings,
});
