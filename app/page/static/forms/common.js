// Fields that several forms share.

import { check, number, select } from "./fields.js";
import { source } from "./source.js";

export const FASTA = ">name\nMEEPQSDPSVEPPLSQETFSDLWKLLPEN…";
export const MISSING = "Paste some text or choose a file.";

export const namedProteins = () =>
  source({
    name: "proteins",
    label: "Proteins",
    placeholder: FASTA,
    help: "FASTA. Leave this empty if the list holds the sequences themselves.",
  });

export const expressionTable = () =>
  source({
    name: "expression",
    label: "Expression table",
    missing: "Choose a file.",
    help: "CSV, TSV, Excel, GCT, RES, ARFF, a GEO series matrix or a table of counts.",
  });

export const orientation = () =>
  select({
    name: "orientation",
    label: "Layout of the table",
    options: {
      "": "Tell from the file",
      genes_in_rows: "Genes in rows",
      genes_in_columns: "Genes in columns",
    },
  });

export const falsePositiveRate = () =>
  number({
    name: "max_false_positive_rate",
    label: "Highest false-positive rate",
    placeholder: "0.05",
    help: "A pair is called an interaction when at most this share of non-interacting pairs scores as high.",
  });

export const ownProfiles = () =>
  source({
    name: "pssms",
    label: "Your own profiles",
    multiple: true,
    help: "For PSSM models: PSI-BLAST matrices or A3M alignments, as files or one archive.",
  });

export const skipInvalid = () =>
  check({
    name: "on_invalid",
    value: "skip",
    label: "Skip records that cannot be used, and list them",
  });
