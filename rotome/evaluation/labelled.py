"""Labelled samples or pairs, cleaned into the rows that are split and scored."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rotome.arrays import IntArray
from rotome.errors import InputError, TooLargeError, listing
from rotome.evaluation import splits
from rotome.evaluation.negatives import degree_keeping, pair_keys
from rotome.evaluation.options import StudyOptions
from rotome.expression.samples import Samples
from rotome.proteins.pairs import Pairs

MAX_CLASSES = 100
PAIR_CLASSES = ["non-interacting", "interacting"]

_PERSON = re.compile(r"(patient|subject|donor|individual)[ _.-]?(id|no|number)?", re.IGNORECASE)
_CONTROL = re.compile(
    r"(non|no|not|un)\b.*|normal.*|.*control.*|ctrl|healthy|benign|untreated|negative|neg|false"
    r"|wt|wild.?type|0",
    re.IGNORECASE,
)


@dataclass
class Labelled:
    kind: Literal["pairs", "expression"]
    classes: list[str]
    labels: IntArray
    """Positions in `classes`, one a row."""
    positive: int | None
    """None with more than two classes."""
    groups: IntArray
    """Numbered from 0. Rows of one group are never on both sides of a split."""
    ends: IntArray
    """Shape (n, 2): a pair's proteins, each the first with its sequence. Empty for samples."""
    split: Sequence[str | None] | None
    summary: dict[str, Any]
    """The set's size and what cleaning did, for the report."""
    notes: list[str] = field(default_factory=list)

    @property
    def counts(self) -> IntArray:
        return np.bincount(self.labels, minlength=len(self.classes))


def labelled_samples(
    samples: Samples, options: StudyOptions, classes: list[str] | None = None
) -> Labelled:
    """`classes` are a stored model's; by default, those found in the labels."""
    if samples.labels is None:
        raise InputError(
            f"{samples.source} has no class labels. Add a column called class, or a labels file.",
            field="labels",
        )
    found = sorted(set(samples.labels))
    classes = classes or found
    if len(classes) > MAX_CLASSES:
        raise TooLargeError(
            f"{samples.source} has {len(classes):,} classes ({listing(classes)}), and the limit is"
            f" {MAX_CLASSES}. Check that the labels are classes, not names or measurements.",
            field="labels",
        )
    if unknown := [label for label in found if label not in classes]:
        raise InputError(
            f"{samples.source} has the labels {listing(unknown)}, but the model's classes are"
            f" {listing(classes, 10)}. Rename them, or remove those samples.",
            field="labels",
        )
    labels = np.array([classes.index(label) for label in samples.labels])
    notes = list(samples.notes)
    rows = [hashlib.sha256(row.tobytes()).digest() for row in samples.values]
    groups = _first_equal(rows)
    # With a handful of genes, distinct samples can agree by chance.
    if len(samples.genes) < 10:
        groups = np.arange(len(labels))
    if copies := [samples.ids[i] for i in np.flatnonzero(groups != np.arange(len(groups)))]:
        notes.append(
            f"Samples that repeat an earlier one's values stay with it: {listing(copies)}."
        )
    if name := _grouping(samples, options):
        values = samples.annotations[name]
        groups = _joined(groups, _first_equal([v or i for i, v in enumerate(values)]))
        notes.append(f'Samples with the same "{name}" are never on both sides of a fold.')
    summary = {"samples": len(labels), "genes": len(samples.genes), "grouped_by": name}
    summary["checksum"] = _checksum(b"".join(rows), labels.tobytes())
    return Labelled(
        "expression",
        classes,
        labels,
        _positive(classes, np.bincount(labels, minlength=len(classes)), options.positive_class),
        np.unique(groups, return_inverse=True)[1],
        np.zeros((0, 2), np.intp),
        next((list(v) for k, v in samples.annotations.items() if k.casefold() == "split"), None),
        summary,
        notes,
    )


def labelled_pairs(pairs: Pairs, options: StudyOptions) -> Labelled:
    """Without repeats and contradictions, judged by sequence, and with negatives if it had none."""
    table = pairs.table
    if "label" not in table.columns:
        raise InputError("The pairs have no labels. Add a column of 1 and 0.", field="pairs")
    if options.positive_class not in (None, "1", PAIR_CLASSES[1]):
        raise InputError(
            "For pairs the positive class is always the interacting one. Leave positive_class out.",
            field="positive_class",
        )
    ends = _first_equal(pairs.proteins.sequences)[table.select("first", "second").to_numpy()]
    labels = table["label"].to_numpy().astype(np.intp)
    known, earliest, which, times = np.unique(
        pair_keys(*ends.T), return_index=True, return_inverse=True, return_counts=True
    )
    contradictory = np.bincount(which, labels) % times > 0
    kept = np.sort(earliest[~contradictory])
    repeats = int((times[~contradictory] - 1).sum())
    notes = list(pairs.notes)
    for what, skipped in (("Proteins", pairs.proteins.skipped), ("Pairs", pairs.skipped)):
        if skipped:
            notes.append(f"{what} skipped: {len(skipped):,} ({listing(skipped, 10, '; ')}).")

    def examples(rows: IntArray) -> str:
        return listing([f"{a} with {b}" for a, b in table[rows[:3]].select("a", "b").rows()])

    if repeats:
        notes.append(
            f"Repeats of a pair, in either order or under other names, left out: {repeats:,}"
            f" (such as {examples(earliest[(times > 1) & ~contradictory])})."
        )
    if contradictory.any():
        notes.append(
            f"Pairs labelled both ways, left out: {contradictory.sum():,}"
            f" (such as {examples(earliest[contradictory])})."
        )
    ends, labels = ends[kept], labels[kept]
    split = table["split"].gather(kept).to_list() if "split" in table.columns else None
    if not labels.any():
        raise InputError(
            " ".join(["No pair is labelled as interacting (1), so there is none to find.", *notes]),
            field="pairs",
        )
    if labels.all():
        ends, split = _with_negatives(ends, split, known, options)
        labels = (np.arange(len(ends)) < len(kept)).astype(np.intp)
        notes.append(
            f"Only interactions were given, so {len(ends) - len(kept):,} other pairs of the same"
            " proteins were drawn as negatives, keeping each protein's number of partners."
        )
    summary = {
        "pairs": len(labels),
        "proteins": len(np.unique(ends)),
        "repeated_pairs": repeats,
        "contradictory_pairs": int(contradictory.sum()),
        "sampled_negatives": len(labels) - len(kept),
        "checksum": _checksum(
            "\n".join(pairs.proteins.sequences).encode(), ends.tobytes(), labels.tobytes()
        ),
    }
    groups = np.arange(len(labels))
    return Labelled("pairs", PAIR_CLASSES, labels, 1, groups, ends, split, summary, notes)


def _with_negatives(
    positives: IntArray, split: list[str | None] | None, known: IntArray, options: StudyOptions
) -> tuple[IntArray, list[str | None] | None]:
    """The positives followed by sampled negatives, which stay on their side of a given split."""
    rng = np.random.default_rng(options.seed)
    tested = splits.given(split) if options.protocol == "split" else np.zeros(len(positives), bool)
    distinct = positives[:, 0] != positives[:, 1]
    drawn = []
    for side in (~tested, tested):
        drawn.append(degree_keeping(positives[side & distinct], known, rng))
        known = np.sort(np.append(known, pair_keys(*drawn[-1].T)))
    if sum(map(len, drawn)) < len(positives) / 3:
        raise InputError(
            "Only interactions were given, and too few negatives can be drawn that keep each"
            " protein's number of partners: the pairs are few, or most share one protein."
            " Add non-interacting pairs, labelled 0.",
            field="pairs",
        )
    if split is not None:
        split = split + ["train"] * len(drawn[0]) + ["test"] * len(drawn[1])
    return np.vstack([positives, *drawn]), split


def _grouping(samples: Samples, options: StudyOptions) -> str | None:
    """The annotation that the user names, or else one that names a person more than once."""
    if options.groups:
        names = [k for k in samples.annotations if k.casefold() == options.groups.casefold()]
    else:
        people = {k: v for k, v in samples.annotations.items() if _PERSON.fullmatch(k)}
        names = [k for k, v in people.items() if 1 < len(set(v)) < len(v)]
    if not names and (options.groups or options.protocol == "groups"):
        have = listing(list(samples.annotations), 20) or "none"
        raise InputError(
            f'{samples.source} has no annotation "{options.groups or "patient"}" to group samples'
            f" by. Set groups to one that it has ({have}), or add the column.",
            field="groups",
        )
    return names[0] if names else None


def _positive(classes: list[str], counts: IntArray, asked: str | None) -> int | None:
    if asked is not None and (asked not in classes or len(classes) != 2):
        raise InputError(
            f'positive_class is "{asked}", and the classes are {listing(classes, 10)}. It must be'
            " one of exactly two; with more, leave it out and every class is averaged.",
            field="positive_class",
        )
    if len(classes) != 2:
        return None
    if asked is not None:
        return classes.index(asked)
    return min((1, 0), key=lambda c: (bool(_CONTROL.fullmatch(classes[c])), counts[c]))


def _first_equal(items: list[Any]) -> IntArray:
    first: dict[Any, int] = {}
    return np.array([first.setdefault(item, i) for i, item in enumerate(items)], np.intp)


def _joined(*groupings: IntArray) -> IntArray:
    """Groups that keep together whatever any grouping does. Each maps a row to a row."""
    n = len(groupings[0])
    links = (np.tile(np.arange(n), len(groupings)), np.concatenate(groupings))
    return connected_components(coo_array((np.ones(len(links[0])), links), (n, n)))[1]


def _checksum(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
