// One pair's probability, drawn against those of known pairs that the model had not seen.

import { el, fitted, svg } from "../dom.js";
import { figure } from "../words.js";

const [HEIGHT, TOP, BOTTOM, SIDE] = [210, 28, 168, 12];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The share of the interacting pairs left of the marker, taking each bar as evenly filled. */
export function shareBelow({ edges, interacting }, probability) {
  const part = (at) =>
    Math.min(Math.max((probability - edges[at]) / (edges[at + 1] - edges[at]), 0), 1);
  return sum(interacting.map((number, at) => number * part(at))) / (sum(interacting) || 1);
}

export function distributionChart({ edges, interacting, non_interacting: others }, probability) {
  const shares = (counts) => counts.map((number) => number / (sum(counts) || 1));
  const series = { others: shares(others), interacting: shares(interacting) };
  const tallest = Math.max(...series.others, ...series.interacting);

  function draw(width) {
    const x = (value) => SIDE + value * (width - 2 * SIDE);
    const y = (share) => BOTTOM - (share / tallest) * (BOTTOM - TOP - 6);
    const outline = (values) =>
      values.map((share, at) => `V${y(share)}H${x(edges[at + 1])}`).join("");
    const label = (at, height, text, kind) => svg("text", { x: at, y: height, class: kind }, text);
    const about = `This pair's probability, ${figure(probability)}, among those of known pairs`;
    return svg(
      "svg",
      { width, height: HEIGHT, class: "chart", role: "img", "aria-label": about },
      Object.entries(series).map(([kind, values]) =>
        svg("path", { class: kind, d: `M${x(edges[0])},${BOTTOM}${outline(values)}V${BOTTOM}` }),
      ),
      svg("path", { class: "axis", d: `M${x(0)},${BOTTOM}H${x(1)}` }),
      [0, 0.25, 0.5, 0.75, 1].map((tick) => label(x(tick), BOTTOM + 17, String(tick))),
      label(x(0.5), BOTTOM + 36, "Probability"),
      svg("path", { class: "marker", d: `M${x(probability)},${TOP - 6}V${BOTTOM}` }),
      label(Math.min(Math.max(x(probability), 32), width - 32), TOP - 12, "This pair", "strong"),
    );
  }

  const key = (kind, text) => el("span", { class: `key ${kind}` }, text);
  return el(
    "figure",
    {},
    fitted(draw),
    el(
      "figcaption",
      {},
      el("span", {}, "Known pairs, held out from training:"),
      key("others", "non-interacting"),
      key("interacting", "interacting"),
    ),
  );
}
