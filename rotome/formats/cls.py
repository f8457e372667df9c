"""Categorical CLS: the counts, the class names, then a label for each sample in order."""

import re

from rotome.errors import InputError, listing
from rotome.formats.table import Table

_COUNTS = re.compile(r"\s*([0-9]{1,9})[\s,;]+([0-9]{1,9})[\s,;]+1[\s,;]*")


def matches(lines: Table) -> bool:
    if lines.lines[0][:8].lower() == "#numeric":
        return True
    return len(lines) > 1 and _COUNTS.fullmatch(lines.lines[0]) is not None


def read(lines: Table) -> tuple[list[str], list[str]]:
    """The class of each sample, and a note where GenePattern and GSEA would disagree."""
    if not (counts := _COUNTS.fullmatch(lines.lines[0])):
        raise InputError(f"{lines.name} holds a continuous phenotype, where classes are needed.")
    n_samples, n_classes = map(int, counts.groups())
    gaps = r"[\s,;]+" if re.search("[,;]", lines.lines[0]) else r"\s+"

    def words(text: str) -> list[str]:
        return [word for word in re.split(gaps, text, maxsplit=1_000_000) if word]

    named = lines.lines[1].lstrip().startswith("#")
    labels = words(" ".join(lines.lines[1 + named : 1_000_000]))
    used = list(dict.fromkeys(labels))
    names = words(lines.lines[1].lstrip("# \t")) if named else used
    if len(labels) != n_samples:
        raise InputError(
            f"{lines.where(0)} states {n_samples:,} samples, but {len(labels):,} labels follow."
        )
    if len(names) != n_classes or len(used) > n_classes:
        raise InputError(
            f"{lines.where(0)} states {n_classes:,} classes, but the file names {len(names):,} "
            f"({listing(names)}) and uses {len(used):,} ({listing(used)}). "
            "A name cannot hold a space."
        )
    by_appearance = dict(zip(used, names, strict=False))
    by_number = {str(number): name for number, name in enumerate(names)}
    by_name = {name.casefold(): name for name in names} | {name: name for name in names}
    if all(label in by_name or label.casefold() in by_name for label in used):
        meaning = {label: by_name.get(label) or by_name[label.casefold()] for label in used}
    elif by_number.keys() >= set(used):
        meaning = {label: by_number[label] for label in used}
    else:
        meaning = by_appearance
    notes = []
    if meaning != by_appearance:
        read_as = listing([f"{label} as {name}" for label, name in meaning.items()])
        notes.append(
            f"{lines.name}: read {read_as}. GSEA would give the names in order of appearance."
        )
    return [meaning[label] for label in labels], notes
