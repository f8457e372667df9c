// The forms that take labelled data: training and evaluation.

import * as common from "./common.js";
import { check, checks, folded, modes, more, number, row, select, text, when } from "./fields.js";
import { jobForm } from "./form.js";
import { modelChoice } from "./model-choice.js";
import { source } from "./source.js";

const BY_SPLIT = { split: "As my split column says" };
const PROTOCOLS = {
  expression: {
    "": "Cross-validation",
    groups: "Whole groups, such as patients",
    bootstrap: "The .632+ bootstrap",
    ...BY_SPLIT,
  },
  pairs: {
    "": "Pairs of two unseen proteins",
    clusters: "Pairs from unseen protein families",
    "one-unseen": "Pairs with one unseen protein",
    random: "Random pairs, which flatters",
    ...BY_SPLIT,
  },
};
const CLASSIFIERS = {
  "rotation-forest": "Rotation Forest",
  adaboost: "AdaBoost",
  bagging: "Bagging",
  tree: "One decision tree",
  svm: "Support vector machine",
};
const PRESETS = {
  expression: { default: "Rotome's default", paper: "RotBoost as published" },
  pairs: {
    default: "Rotome's default",
    pssm: "PSSMs with Rotation Forest",
    paper: "2DPCA as published",
  },
};

const byKind = (content) =>
  ["expression", "pairs"].map((kind) => when("_kind", kind, content(kind)));

const labelledData = () => [
  modes("_kind", "Kind of data", { expression: "Expression samples", pairs: "Protein pairs" }),
  when(
    "_kind",
    "expression",
    common.expressionTable(),
    source({
      name: "labels",
      label: "Classes",
      help: "A CLS file, or a sheet of samples and their classes. Not needed if the table has a class column.",
    }),
    more(
      text({ name: "label", label: "Column that holds the classes", placeholder: "class" }),
      text({
        name: "positive_class",
        label: "Positive class",
        help: "The one that sensitivity and precision are about.",
      }),
      text({
        name: "groups",
        label: "Column of groups",
        help: "Samples of one patient or batch are held out together.",
      }),
      common.orientation(),
    ),
  ),
  when(
    "_kind",
    "pairs",
    source({
      name: "pairs",
      label: "Known pairs",
      placeholder: "TP53\tMDM2\t1\nTP53\tINS\t0",
      missing: common.MISSING,
      help: "Two names and a label, 1 or 0, on each line. If you list only interactions, Rotome draws the non-interacting pairs.",
    }),
    common.namedProteins(),
    more(common.ownProfiles(), common.skipInvalid()),
  ),
];

const holdingOut = () => [
  byKind((kind) =>
    select({ name: "protocol", label: "What to hold out for testing", options: PROTOCOLS[kind] }),
  ),
  row(
    number({ name: "folds", label: "Folds", placeholder: "auto" }),
    number({ name: "repeats", label: "Repeats", placeholder: "auto" }),
    number({ name: "seed", label: "Seed", placeholder: "0" }),
  ),
];

const EXAMPLES = {
  expression: {
    about: "Simulated samples of two classes:",
    files: { expression: "simulated-train.gct", labels: "simulated-train.cls" },
  },
  pairs: {
    about: "Simulated proteins and their pairs:",
    files: { pairs: "simulated-labelled-pairs.tsv", proteins: "simulated-proteins.fasta" },
  },
};

/** Leaves the default recipe to the server, which picks another one for uploaded profiles. */
function withoutDefault(entries) {
  const chosen = entries.filter(([name]) => name === "recipe" || name === "recipes");
  return chosen.length === 1 && chosen[0][1] === "default"
    ? entries.filter((one) => one !== chosen[0])
    : entries;
}

export const trainForm = jobForm({
  name: "train",
  path: "train",
  verb: "Train",
  title: "Train your own model",
  lead: "Rotome learns from your labelled data, and tells you how well the model does on data that it has not seen.",
  inputs: labelledData,
  beside: () => [
    text({
      name: "name",
      label: "Name of the model",
      missing: "Give the model a name.",
      help: "Letters, digits, dots, hyphens and underscores, with no spaces.",
    }),
    check({ name: "overwrite", value: "true", label: "Replace my model of this name" }),
    folded(
      "Method and testing",
      byKind((kind) => select({ name: "recipe", label: "Method", options: PRESETS[kind] })),
      holdingOut(),
    ),
  ],
  prepare: withoutDefault,
  example: ({ elements: { _kind } }) => ({
    ...EXAMPLES[_kind.value],
    values: { name: `simulated-${_kind.value}` },
  }),
});

export const evaluateForm = jobForm({
  name: "evaluate",
  path: "evaluate",
  verb: "Evaluate",
  title: "Evaluate on labelled data",
  lead: "Compare methods on the same folds, or test a stored model on your own data. No model is saved.",
  inputs: labelledData,
  beside: () => [
    modes("_subject", "What to evaluate", { methods: "Methods", stored: "A stored model" }),
    when(
      "_subject",
      "methods",
      byKind((kind) =>
        checks({
          name: "recipes",
          label: "Methods to compare",
          missing: "Tick at least one method.",
          help: "The report is about the first one ticked, beside the others and a trivial baseline.",
          options: { ...PRESETS[kind], ...CLASSIFIERS },
        }),
      ),
      folded("How to test", holdingOut()),
    ),
    when("_subject", "stored", byKind(modelChoice)),
  ],
  prepare: withoutDefault,
  example: ({ elements: { _kind } }) => ({
    ...EXAMPLES[_kind.value],
    values: { _subject: "methods" },
  }),
});
