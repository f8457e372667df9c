// Classified samples: each one's class probabilities, and the genes that drove its label.

import { bar, bullets, el, fill, hint, table } from "../dom.js";
import { amount, counted, percent } from "../words.js";
import { resultTable } from "./table.js";

const number = (tag, ...content) => el(tag, { class: "number" }, content);

function probabilityBars({ probabilities, label }) {
  const ranked = Object.entries(probabilities).toSorted((a, b) => b[1] - a[1]);
  return el(
    "dl",
    { class: "bars" },
    ranked.map(([name, share]) => [
      el("dt", {}, name),
      el("dd", {}, bar(share, name === label ? "" : "grey"), percent(share)),
    ]),
  );
}

function drivingGenes({ genes, label }) {
  const classes = Object.keys(genes[0].typical);
  const most = Math.max(...genes.map((gene) => gene.contribution));
  const headings = [
    "Gene",
    el("th", { class: "wide-only" }, "Weight"),
    number("th", "This sample"),
    ...classes.map((name) => number("th", `Typical ${name}`)),
  ];
  const rows = genes.map(({ gene, name, contribution, value, typical }) =>
    el(
      "tr",
      {},
      el(
        "td",
        { title: name },
        el("span", { class: "clipped" }, gene, " ", el("span", { class: "muted" }, name)),
      ),
      el(
        "td",
        { class: "wide-only", title: amount(contribution) },
        bar(Math.max(contribution / most, 0) || 0),
        el("span", { class: "unseen" }, amount(contribution)),
      ),
      number("td", el("strong", {}, amount(value))),
      classes.map((one) => number("td", amount(typical[one]))),
    ),
  );
  return el(
    "div",
    { class: "genes" },
    el("h3", {}, `Genes that drove the call of ${label}`),
    table("Driving genes", headings, rows),
  );
}

function sampleDetail(sample) {
  const labelled = sample.label !== null;
  return [
    el(
      "div",
      {},
      el("h2", {}, sample.sample),
      el(
        "p",
        { class: `call ${labelled ? "yes" : ""}` },
        labelled ? `Classified as ${sample.label}` : "Not classified",
      ),
      labelled && probabilityBars(sample),
      bullets(sample.notes),
    ),
    sample.genes?.length
      ? drivingGenes(sample)
      : labelled && hint("No driving genes were asked for."),
  ];
}

export function samplesView(job, first, signal) {
  const classes = Object.keys(first.items.find((item) => item.probabilities)?.probabilities ?? {});
  const columns = [
    { title: "Sample", sort: "sample", cell: (item) => item.sample },
    {
      title: "Class",
      sort: "label",
      cell: (item) => item.label ?? el("span", { class: "tag queued" }, "Not classified"),
    },
    ...classes.map((name) => ({
      title: name,
      sort: `probabilities.${name}`,
      number: true,
      cell: (item) => percent(item.probabilities?.[name]),
    })),
    {
      title: "Notes",
      wideOnly: true,
      cell: (item) => el("span", { class: "muted clipped" }, item.notes.join(" ")),
    },
  ];
  const detail = el("section", { class: "panel halves sample", "aria-label": "The chosen sample" });
  const show = (sample) => fill(detail, sampleDetail(sample));
  return [
    detail,
    resultTable({
      job,
      first,
      signal,
      columns,
      show,
      detail,
      title: counted(first.total, "sample"),
    }),
  ];
}
