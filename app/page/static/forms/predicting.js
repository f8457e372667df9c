// The forms that use a model: pairs, screens and samples.

import { el } from "../dom.js";
import * as common from "./common.js";
import { check, field, group, modes, more, number, row, select, when } from "./fields.js";
import { exampleText, jobForm } from "./form.js";
import { modelChoice } from "./model-choice.js";
import { source } from "./source.js";

const sequence = (name, label) =>
  field(
    { name, label, missing: "Paste a sequence." },
    el("textarea", {
      name,
      rows: 5,
      spellcheck: "false",
      placeholder: "Amino acids, with or without a FASTA header",
    }),
  );

/** The example's FASTA record of a gene. */
async function record(gene) {
  const records = (await exampleText("proteins.fasta")).split(/^(?=>)/m);
  return records.find((text) => text.includes(`GN=${gene}\n`));
}

/** One line without a header is one sequence. Several lines could be several, and need headers. */
const named = (bait) =>
  typeof bait === "string" && /^[a-z*]+$/i.test(bait.trim()) ? `>bait\n${bait.trim()}` : bait;

/** The API refuses the pair, and quotes the start of the faulty protein's header or sequence. */
function faultySequence(problem, { elements }) {
  if (problem.field !== "pairs" || elements._input.value !== "two") return problem;
  const quoted = /^pairs\[0\]: protein "(.+?)(\.\.\.)?"/.exec(problem.message)?.[1];
  const bare = (text) => text.replace(/^\s*>|\s/g, "").toUpperCase();
  const faulty = ["_a", "_b"].filter(
    (name) => quoted && bare(elements[name].value).startsWith(bare(quoted)),
  );
  const message = problem.message.replaceAll("pairs[0]: protein", "Protein");
  return { field: faulty.length === 1 ? faulty[0] : "pairs", message };
}

export const pairsForm = jobForm({
  name: "pairs",
  path: "predict",
  verb: "Score",
  title: "Do these proteins interact?",
  lead: "Score one pair or a list of pairs from their sequences alone, and see how each compares with known pairs.",
  inputs: () => [
    modes("_input", "What to score", { two: "Two sequences", list: "A list of pairs" }),
    when(
      "_input",
      "two",
      group(
        { name: "pairs", label: el("span", { class: "unseen" }, "The two sequences") },
        sequence("_a", "Protein A"),
        sequence("_b", "Protein B"),
      ),
    ),
    when(
      "_input",
      "list",
      source({
        name: "pairs",
        label: "Pairs",
        placeholder: "TP53\tMDM2\nCDK2\tCCNA2",
        missing: common.MISSING,
        help: "Two names a line, as text, CSV or Excel, or a BioGRID, IntAct or STRING export.",
      }),
      common.namedProteins(),
    ),
    more(
      common.falsePositiveRate(),
      when("_input", "list", common.ownProfiles(), common.skipInvalid()),
    ),
  ],
  beside: () => modelChoice("pairs"),
  prepare(entries) {
    const { _input, _a: a = "", _b: b = "" } = Object.fromEntries(entries);
    return _input === "two" ? [...entries, ["pairs", JSON.stringify([{ a, b }])]] : entries;
  },
  locate: faultySequence,
  example: async (form) =>
    form.elements._input.value === "two"
      ? {
          about: "The alpha and beta chains of human hemoglobin.",
          values: { _a: await record("HBA1"), _b: await record("HBB"), model: "human" },
        }
      : {
          about: "Three known human complexes, then three arbitrary pairs:",
          values: { model: "human" },
          files: { pairs: "pairs.tsv", proteins: "proteins.fasta" },
        },
});

export const screenForm = jobForm({
  name: "screen",
  path: "screen",
  verb: "Screen",
  title: "Find likely partners",
  lead: "Rank candidates against your baits, or score every pair in a set of proteins, up to a whole proteome.",
  inputs: () => [
    modes("_input", "What to screen", {
      baits: "Baits against candidates",
      all: "All against all",
    }),
    when(
      "_input",
      "baits",
      source({
        name: "proteins",
        label: "Baits",
        help: "One protein or several, as FASTA.",
        placeholder: common.FASTA,
        missing: common.MISSING,
      }),
      source({
        name: "targets",
        label: "Candidates",
        help: "The proteins to rank, as FASTA.",
        placeholder: common.FASTA,
        missing: common.MISSING,
      }),
    ),
    when(
      "_input",
      "all",
      source({
        name: "proteins",
        label: "Proteins",
        help: "FASTA. Each is scored against every other.",
        placeholder: common.FASTA,
        missing: common.MISSING,
      }),
    ),
    more(
      group(
        {
          name: "keep",
          label: "Pairs to keep",
          help: "The best 1,000, unless you set any of these.",
        },
        row(
          number({ name: "top", label: "Best in all" }),
          number({ name: "top_per_protein", label: "Best per protein" }),
          number({ name: "min_probability", label: "Least probability" }),
        ),
      ),
      common.falsePositiveRate(),
      when("_input", "all", common.ownProfiles()),
      common.skipInvalid(),
    ),
  ],
  beside: () => modelChoice("pairs"),
  prepare: (entries) =>
    entries.map(([name, value]) => [name, name === "proteins" ? named(value) : value]),
  example(form) {
    if (form.elements._input.value === "all") {
      return {
        about: "A few human proteins:",
        values: { model: "human" },
        files: { proteins: "proteins.fasta" },
      };
    }
    const files = { proteins: "bait.fasta", targets: "proteins.fasta" };
    return { about: "CDK2 against a few human proteins:", values: { model: "human" }, files };
  },
});

export const classifyForm = jobForm({
  name: "classify",
  path: "predict",
  verb: "Classify",
  title: "Classify expression samples",
  lead: "Get each sample's class, its probability, and the genes that drove the call.",
  inputs: () => [
    common.expressionTable(),
    select({
      name: "explain",
      label: "Driving genes to list for each sample",
      options: { 10: "10", 25: "25", 100: "100" },
    }),
    more(
      common.orientation(),
      source({
        name: "annotation",
        label: "Gene names",
        help: "A table of gene ids and readable names.",
      }),
      check({
        name: "guards",
        value: "false",
        label: "Label even samples that look like another scale or platform",
      }),
    ),
  ],
  beside: () => modelChoice("expression"),
  example: () => ({
    about: "Simulated samples for the leukemia model:",
    values: { model: "leukemia" },
    files: { expression: "simulated-samples.csv" },
  }),
});
