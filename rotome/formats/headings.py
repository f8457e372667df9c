"""The words that head the rows and columns of expression tables, as `plain_name` spells them."""

import re

import numpy as np
import polars as pl

from rotome.arrays import BoolArray

_ID = "(?:ids?|names?|symbols?|accession|number|ref|identifier)"

GENE = re.compile(
    "(?:genes?|probes?|probeset|features?|transcript|tracking|mirna|ensembl|entrez|hugo|hgnc"
    f"|locus|orf|hybridization){{1,2}}{_ID}{{0,2}}|idref|symbol|targetid"
)
SAMPLE = re.compile(f"samples?{_ID}?|geoaccession|(?:specimen|array|run|barcode){_ID}?")
SUBJECT = re.compile(f"(?:patients?|subjects?|donor){_ID}?")
UNSPECIFIC = re.compile(f"{_ID}|index|rownames|unnamed0")
ANY_ID = re.compile("|".join(kind.pattern for kind in (GENE, SAMPLE, SUBJECT, UNSPECIFIC)))

LABELS = ("class", "label", "labels", "classes")
DESCRIPTION = re.compile(".*(?:description|symbol|genename|title)|name|desc")
SUMMARY = re.compile("(?:grand)?totals?|sum|mean|average")

# What is no measurement, although it may be written in numbers.
ABOUT_SAMPLES = re.compile(
    "|".join((*LABELS, SAMPLE.pattern, SUBJECT.pattern, UNSPECIFIC.pattern, SUMMARY.pattern))
    + "|split|fold|batch|group|condition|diagnosis|phenotype|outcome|status|subtype|type|target"
    + "|response|treatment|tissue|replicate|age|sex|gender|stage|grade"
)
ABOUT_GENES = re.compile(
    f"{GENE.pattern}|{UNSPECIFIC.pattern}|{SUMMARY.pattern}"
    "|(?:gene)?description|chr|chrom|chromosome|start|end|strand|(?:gene|effective)?length"
)


def plain_name(cell: str) -> str:
    """A heading without case, spaces or punctuation: `Gene ID` and `gene_id` are one."""
    return re.sub(r"[\W_]+", "", cell[:200].lower())


def are_named(cells: pl.Series, pattern: str, own: str = "") -> BoolArray:
    """Whether the `plain_name` of each cell fits one of these patterns, or is the user's `own`."""
    found = np.zeros(len(cells), dtype=bool)
    # Nearly every id has a digit, and no heading here has one but 0.
    numbered = any(char.isdigit() for char in own)
    asked = np.flatnonzero(numbered | ~cells.str.contains("[1-9]").to_numpy())
    plain = cells.gather(asked).str.to_lowercase().str.replace_all(r"[\W_]+", "")
    found[asked] = plain.str.contains(f"^(?:{pattern})$") | ((plain == own) & bool(own))
    return found
