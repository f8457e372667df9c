"""Reading expression files: what decides the orientation, and where the labels come from."""

from collections.abc import Callable, Sequence
from typing import Literal, get_args

import numpy as np

from rotome.errors import InputError, listing
from rotome.expression.inputs.genes import count_genes
from rotome.expression.inputs.grid import Grid
from rotome.expression.inputs.labels import find_label, no_label, read_labels, set_labels
from rotome.expression.inputs.layout import GenesInColumns, GenesInRows, Layout
from rotome.expression.inputs.limits import check_names
from rotome.expression.samples import Samples
from rotome.formats import expression_file, headings
from rotome.formats.headings import plain_name
from rotome.formats.upload import Upload, blame, quoted

Orientation = Literal["genes_in_rows", "genes_in_columns"]


def read_samples(
    expression: Upload, genes: Sequence[str] | None, *, orientation: Orientation | None = None
) -> Samples:
    """Samples to classify, with all of the file's genes. The model's `genes` orient the file."""
    with blame("expression"):
        layouts = _layouts(Grid(expression_file.read(expression)), genes, orientation)
        return _decide(_best(layouts, lambda layout: bool(_label_in(layout, None)))).samples()


def read_labelled(
    expression: Upload,
    labels: Upload | None = None,
    *,
    label: str | None = None,
    orientation: Orientation | None = None,
    genes: Sequence[str] | None = None,
) -> Samples:
    """Samples with their classes, which come from `labels` or else from the matrix.

    `label` names the column or row that holds them, and is "class" by default. The labels decide
    the orientation, unless the `genes` of a model under test do.
    """
    samples = _labelled(expression, labels, label, orientation, genes)
    # Folds take whole samples. The copy waits until the file's text has been let go.
    samples.values = np.ascontiguousarray(samples.values)
    return samples


def _labelled(
    expression: Upload,
    labels: Upload | None,
    label: str | None,
    orientation: Orientation | None,
    genes: Sequence[str] | None,
) -> Samples:
    with blame("labels"):
        given = None if labels is None else read_labels(labels)
    with blame("expression"):
        grid = Grid(expression_file.read(expression), label)
        layouts = _layouts(grid, genes, orientation)
        if given is None:
            if not (labelled := [layout for layout in layouts if _label_in(layout, label)]):
                names = [name for layout in layouts for name in layout.annotation_names()]
                raise no_label(grid.source, names, label)
            samples = _decide(labelled).samples()
            if (name := find_label(list(samples.annotations), label, _usual(grid))) is None:
                raise no_label(grid.source, list(samples.annotations), label)
            set_labels(samples, samples.annotations.pop(name))
            return check_names(samples)

        layouts = _best(layouts, lambda layout: given.fit(list(layout.sample_ids.values())))
        if len(layouts) > 1 and not given.fit(list(layouts[0].sample_ids.values())):
            # Neither way fits, and the likelier one gives the clearer message.
            layouts = [min(_by_corner(layouts), key=lambda layout: len(layout.sample_ids))]
        samples = _decide(layouts).samples()
    with blame("labels"):
        set_labels(samples, given.attach(samples, label))
        return check_names(samples)


def _usual(grid: Grid) -> tuple[str, ...]:
    return (*headings.LABELS, plain_name(grid.matrix.label or "class"))


def _label_in(layout: Layout, label: str | None) -> str | None:
    return find_label(layout.annotation_names(), label, _usual(layout.grid))


def _layouts(
    grid: Grid, genes: Sequence[str] | None, orientation: Orientation | None
) -> list[Layout]:
    """The orientations that the user, the format and the model's genes leave open."""
    if orientation not in (None, *get_args(Orientation)):
        raise InputError(f"orientation must be {' or '.join(get_args(Orientation))}.")
    in_rows = grid.matrix.genes_in_rows
    if orientation is not None:
        if in_rows not in (None, orientation == "genes_in_rows"):
            raise InputError(
                f"{grid.source} is in a format that keeps genes in "
                f"{'rows' if in_rows else 'columns'}. Leave orientation out."
            )
        in_rows = orientation == "genes_in_rows"
    across, down = GenesInColumns(grid, genes), GenesInRows(grid, genes)
    layouts: list[Layout] = [down, across] if in_rows is None else [down if in_rows else across]
    if not genes:
        return layouts
    # Exact matches mostly settle it, and looser ones cost more.
    needed = set(genes)
    counts = {layout: len(needed.intersection(layout.features)) for layout in layouts}
    if 2 * max(counts.values()) <= len(needed):
        counts = {layout: count_genes(genes, layout.features) for layout in layouts}
    if not any(counts.values()):
        has = " and ".join(
            f"{'rows' if layout is down else 'columns'} named {_some(layout.features)}"
            for layout in layouts
        )
        raise InputError(
            f"{grid.source} has none of the model's genes, whose ids look like {_some(genes)}. "
            f"It has {has}. Use a model for this platform, or convert the ids."
        )
    return _best(layouts, counts.__getitem__)


def _some(names: Sequence[str]) -> str:
    return listing([quoted(name) for name in names[:100] if name][:5]) or "nothing"


def _best(layouts: list[Layout], score: Callable[[Layout], int]) -> list[Layout]:
    if len(layouts) == 1:
        return layouts
    scores = [score(layout) for layout in layouts]
    return [layout for layout, own in zip(layouts, scores, strict=True) if own == max(scores)]


def _by_corner(layouts: list[Layout]) -> list[Layout]:
    """A first heading such as `gene` or `sample` says what the rows are."""
    corner = plain_name(layouts[0].grid.header[0])

    def fits(layout: Layout) -> bool:
        in_rows = isinstance(layout, GenesInRows)
        kinds = (headings.GENE,) if in_rows else (headings.SAMPLE, headings.SUBJECT)
        return any(kind.fullmatch(corner) for kind in kinds)

    return _best(layouts, fits)


def _decide(layouts: list[Layout]) -> Layout:
    first, *others = _by_corner(layouts)
    if others:
        raise InputError(
            f"Nothing says whether the genes of {first.grid.source} are in rows or in columns. "
            "Set orientation to genes_in_rows or genes_in_columns."
        )
    return first
