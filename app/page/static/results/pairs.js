// Scored pairs: of a list, or the hits of a screen.

import { json, modelPath } from "../api.js";
import { bar, bullets, el, fill, hint, panel } from "../dom.js";
import { counted, figure, percent, shortName, wholePercent } from "../words.js";
import { distributionChart, shareBelow } from "./distribution.js";
import { network } from "./network.js";
import { resultTable } from "./table.js";

const protein = (name) => el("span", { title: name.slice(0, 200) }, shortName(name));

const COLUMNS = [
  { title: "Protein A", sort: "a", cell: (pair) => protein(pair.a) },
  { title: "Protein B", sort: "b", cell: (pair) => protein(pair.b) },
  {
    title: "Probability",
    sort: "probability",
    number: true,
    cell: (pair) => [
      bar(pair.probability, pair.interacts ? "" : "grey"),
      el("span", { class: pair.interacts ? "score called" : "score" }, figure(pair.probability)),
    ],
  },
  {
    title: "False-positive rate",
    sort: "false_positive_rate",
    number: true,
    wideOnly: true,
    cell: (pair) => percent(pair.false_positive_rate),
  },
  {
    title: "Predicted",
    sort: "interacts",
    number: true,
    cell: (pair) =>
      el(
        "span",
        { class: pair.interacts ? "tag succeeded" : "tag" },
        pair.interacts ? "Yes" : "No",
      ),
  },
  {
    title: "Notes",
    wideOnly: true,
    cell: (pair) => el("span", { class: "muted clipped" }, pair.notes.join(" ")),
  },
];

/** The held-out scores of the model that scored the job. Its name may since have gone to another. */
async function knownScores(job, signal) {
  const card = await json(modelPath(job.model), { signal }).catch(() => null);
  return card?.checksum === job.model_checksum && card.evaluation?.score_distribution;
}

function pairDetail(pair, known) {
  const fact = (value, words) => el("p", { class: "fact" }, el("strong", {}, value), " ", words);
  return [
    el(
      "div",
      {},
      el("h2", {}, protein(pair.a), " and ", protein(pair.b)),
      el(
        "p",
        { class: `call ${pair.interacts ? "yes" : ""}` },
        pair.interacts ? "Predicted to interact" : "Not enough evidence of an interaction",
      ),
      fact(percent(pair.false_positive_rate), "of non-interacting pairs score this high."),
      fact(
        figure(pair.probability),
        "is its probability in a set where half the pairs interact. Among arbitrary pairs, far fewer do.",
      ),
      !pair.interacts &&
        known &&
        fact(
          wholePercent(shareBelow(known, pair.probability)),
          "of known interacting pairs score even lower.",
        ),
      bullets(pair.notes),
      [pair.a, pair.b].map(
        (name) => name !== shortName(name) && el("span", { class: "muted clipped whole" }, name),
      ),
    ),
    known
      ? distributionChart(known, pair.probability)
      : hint("The scores of known pairs are not on record for this model."),
  ];
}

export async function pairsView(job, first, signal) {
  const known = await knownScores(job, signal);
  const detail = el("section", { class: "panel halves", "aria-label": "The chosen pair" });
  const isScreen = job.kind === "screen";
  const rows = resultTable({
    job,
    first,
    signal,
    detail,
    title: counted(first.total, isScreen ? "hit" : "pair"),
    columns: COLUMNS,
    formats: { sif: "Cytoscape" },
    show: (pair) => fill(detail, pairDetail(pair, known)),
  });
  const overview =
    isScreen &&
    panel(
      `${counted(first.pairs_scored, "pair")} scored`,
      el("p", {}, first.verdict),
      first.total > 0 && network(first.items),
    );
  return [overview, first.total > 0 && detail, rows];
}
