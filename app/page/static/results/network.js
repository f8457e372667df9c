// The best hits of a screen as a network.

import { el, fitted, svg } from "../dom.js";
import { counted, figure, shortName } from "../words.js";
import { layout } from "./layout.js";

const [NODE_HEIGHT, LETTER_WIDTH, PHONE_HITS] = [24, 7.4, 10];

function drawing(hits, width) {
  const names = [...new Set(hits.flatMap((hit) => [hit.a, hit.b]))];
  const labels = names.map((name) => shortName(name, 14));
  const edges = hits.map((hit) => [names.indexOf(hit.a), names.indexOf(hit.b)]);
  const boxes = labels.map((label) => ({ x: label.length * LETTER_WIDTH + 18, y: NODE_HEIGHT }));
  const height = Math.min(120 + 22 * names.length, 420);
  const points = layout(boxes, edges, { x: width, y: height });
  const degrees = names.map((_, node) => edges.filter((ends) => ends.includes(node)).length);
  const isHub = (node) =>
    degrees[node] === Math.max(...degrees) && degrees[node] > Math.min(...degrees);

  const lines = hits.map((hit, rank) => {
    const [from, to] = edges[rank].map((node) => points[node]);
    const shape = {
      x1: from.x,
      y1: from.y,
      x2: to.x,
      y2: to.y,
      "stroke-width": 3.2 - (2.2 * rank) / hits.length,
    };
    return svg(
      "line",
      { ...shape, class: hit.interacts ? "called" : "uncalled" },
      svg("title", {}, `${shortName(hit.a)} and ${shortName(hit.b)}: ${figure(hit.probability)}`),
    );
  });
  const nodes = points.map(({ x, y }, node) =>
    svg(
      "g",
      { transform: `translate(${x} ${y})`, class: isHub(node) ? "hub" : null },
      svg("title", {}, names[node]),
      svg("rect", {
        x: -boxes[node].x / 2,
        y: -NODE_HEIGHT / 2,
        width: boxes[node].x,
        height: NODE_HEIGHT,
        rx: NODE_HEIGHT / 2,
      }),
      svg("text", { y: 4 }, labels[node]),
    ),
  );
  const about = `A network of the best ${counted(hits.length, "hit")}, which the table lists`;
  return svg(
    "svg",
    { width, height, class: "network", role: "img", "aria-label": about },
    lines,
    nodes,
  );
}

export function network(best) {
  return fitted((width) => {
    const hits = width < 600 ? best.slice(0, PHONE_HITS) : best;
    return el(
      "figure",
      {},
      drawing(hits, width),
      el(
        "figcaption",
        {},
        el(
          "span",
          {},
          `The best ${counted(hits.length, "hit")}. Thicker lines rank higher, and a filled protein has the most partners.`,
        ),
        el("span", { class: "key called" }, "Predicted to interact"),
        el("span", { class: "key uncalled" }, "Not enough evidence"),
      ),
    );
  });
}
