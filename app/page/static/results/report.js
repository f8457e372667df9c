// The report of a training or an evaluation, with its plots.

import { download, json, modelPath, picture } from "../api.js";
import { action, bullets, el, failure, hint, panel, table } from "../dom.js";
import { useLinks } from "../models/list.js";
import { count, counted, figure } from "../words.js";

const RESULTS = { win: "Better", tie: "No clear difference", loss: "Worse" };

const MEANINGS = {
  accuracy: "The share that it gets right",
  balanced_accuracy: "The same, with each class counting alike",
  sensitivity: "The share of positives that it finds",
  specificity: "The share of negatives that it rejects",
  precision: "The share of its positive calls that are right",
  mcc: "Agreement with the truth: 0 is chance, 1 is perfect",
  auroc: "How well it ranks: 0.5 is chance, 1 is perfect",
  aupr: "Precision, averaged down its ranking",
  calibration_error: "How far its probabilities are off: 0 is best",
};

const right = (title) => el("th", { class: "number" }, title);

function cell(metrics, name) {
  const spread = metrics.spread[name];
  return el(
    "td",
    { class: "number" },
    figure(metrics[name]),
    spread !== null && el("small", {}, ` ± ${figure(spread)}`),
  );
}

function verdict(job, report) {
  const { data, positive_class: positive } = report;
  const what =
    report.kind === "pairs"
      ? `${counted(data.pairs, "pair")} of ${counted(data.proteins, "protein")}`
      : `${counted(data.samples, "sample")} of ${counted(data.genes, "gene")}`;
  const classes = Object.entries(data.class_counts)
    .map(([name, number]) => `${count(number)} ${name}`)
    .join(", ");
  const saving = (label, format) =>
    action(label, () =>
      download(`jobs/${job.id}/result?format=${format}`, `rotome-${job.id.slice(0, 8)}.${format}`),
    );
  const trained = job.kind === "train";
  return panel(
    null,
    el("p", { class: `verdict ${report.beats_baseline ? "yes" : ""}` }, report.verdict),
    el(
      "p",
      {},
      `The data are ${what} (${classes}), of which ${count(data.tested)} were tested. `,
      `Protocol: ${report.protocol_description}. `,
      positive === null
        ? "Figures are averaged over the classes."
        : `The positive class is ${positive}.`,
    ),
    bullets(report.notes),
    el(
      "div",
      { class: "actions" },
      trained && useLinks(job.model, report.kind, "button primary"),
      saving("Download the report", "html"),
      saving("Download as JSON", "json"),
      trained && action("Export the model", () => download(`${modelPath(job.model)}/file`)),
    ),
  );
}

function figures({ metrics, baseline }, names) {
  const rows = Object.entries(names).map(([name, title]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, title),
      el("td", { class: "muted wide-only" }, MEANINGS[name]),
      cell(metrics, name),
      cell(baseline, name),
    ),
  );
  const intervals = Object.entries(metrics.interval).map(
    ([name, ends]) => `${names[name]} has a 95% interval of ${ends.map(figure).join(" to ")}. `,
  );
  return panel(
    "Figures",
    table(
      "Figures",
      [
        el("td"),
        el("td", { class: "wide-only" }),
        right("Model"),
        right(`Baseline: ${baseline.name}`),
      ],
      rows,
    ),
    hint(
      intervals,
      metrics.folds.length > 1 &&
        `Figures are ${metrics.summarised.replace(/^mean/, "the mean")}, ± the standard deviation between folds.`,
    ),
  );
}

function comparison({ comparison: { recipes }, kind, recipe_name: first }, names) {
  const [shown, by] = [["accuracy", "mcc", "auroc"], kind === "pairs" ? "auroc" : "accuracy"];
  const rows = recipes.map(({ name, metrics, first_against_it: against }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      shown.map((one) => cell(metrics, one)),
      el("td", {}, against && RESULTS[against[by].corrected.result]),
    ),
  );
  return panel(
    "Methods on the same folds",
    table(
      "Methods",
      ["Method", ...shown.map((name) => right(names[name])), `How ${first} compares`],
      rows,
    ),
    hint(
      `Compared by ${by === "auroc" ? "AUROC" : by}, with the corrected resampled t-test. The best of several methods scores higher here than it will on new data.`,
    ),
  );
}

function plots(job, report, captions, signal) {
  // The server draws one at a time, and the first should not wait for the rest.
  let turn = Promise.resolve();
  return panel(
    "Plots",
    el(
      "div",
      { class: "plots" },
      Object.keys(report.plots).map((name) => {
        const path = `jobs/${job.id}/plots/${name}`;
        const place = el("div", { class: "waiting" }, "Drawing…");
        turn = turn
          .then(() => picture(`${path}.png`, `The ${name} plot`, signal))
          .catch(failure)
          .then((image) => place.replaceWith(image));
        const saving = ["svg", "png"].map((format) =>
          action(format.toUpperCase(), () => download(`${path}.${format}`, `${name}.${format}`), {
            class: "link",
            "aria-label": `Download the ${name} plot as ${format.toUpperCase()}`,
          }),
        );
        return el(
          "figure",
          {},
          place,
          el("figcaption", {}, el("span", {}, captions[name]), saving),
        );
      }),
    ),
  );
}

export async function reportView(job, report, signal) {
  const terms = await json("page/terms.json", { signal });
  return [
    verdict(job, report),
    report.comparison && comparison(report, terms.metrics),
    figures(report, terms.metrics),
    plots(job, report, terms.captions, signal),
  ];
}
