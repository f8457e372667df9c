"""Reading expression files: what decides the orientation, and where the labels come from."""

from collections.abc import Sequence
from typing import get_args

from rotome.errors import InputError, listing
from rotome.expression.inputs.genes import date_notes
from rotome.expression.inputs.labels import find_label, no_label, read_labels, set_labels
from rotome.expression.inputs.layout import Layout, Orientation, count_genes
from rotome.expression.inputs.limits import check_names
from rotome.expression.samples import Samples
from rotome.formats import expression_file
from rotome.formats.matrix import GENE_HEADING, ID_HEADING, LABEL_HEADINGS, SAMPLE_HEADING
from rotome.formats.numbers import MISSING_WORDS
from rotome.formats.table import MOST_TITLES, plain_name, read_table
from rotome.formats.upload import Upload, blame, quoted


def read_samples(
    expression: Upload, genes: Sequence[str] | None, *, orientation: Orientation | None = None
) -> Samples:
    """Samples to classify, with all of the file's genes. The model's `genes` orient the file."""
    with blame("expression"):
        layout = Layout(expression_file.read(expression))
        in_rows = _stated(layout, orientation)
        if in_rows is None:
            in_rows = _by_genes(layout, genes) if genes else _by_label(layout, None)
        samples = layout.samples(_by_heading(layout) if in_rows is None else in_rows, genes)
        samples.notes += date_notes(genes or (), samples.genes)
        return samples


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
    with blame("labels"):
        given = None if labels is None else read_labels(labels)
    with blame("expression"):
        layout = Layout(expression_file.read(expression), label)
        in_rows = _stated(layout, orientation)
        if in_rows is None and genes:
            in_rows = _by_genes(layout, genes)
        if in_rows is None and given is None:
            in_rows = _by_label(layout, label)
        if in_rows is None and given is not None:
            across, down = (given.fit(layout.sample_names(way)) for way in (True, False))
            in_rows = across > down if across != down else None
            if not across and not down:
                # Neither way fits, and the likelier one gives the clearer message.
                in_rows = len(layout.matrix.body) > len(layout.header)
        if in_rows is None and given is None:
            raise no_label(layout.source, layout.text_names(), label)
        samples = layout.samples(_by_heading(layout) if in_rows is None else in_rows, genes)
        samples.notes += date_notes(genes or (), samples.genes)
    with blame("expression" if given is None else "labels"):
        if given is None:
            names = list(samples.annotations)
            usual = (*LABEL_HEADINGS, plain_name(layout.matrix.label or "class"))
            if (name := find_label(names, label, usual)) is None:
                raise no_label(samples.source, names, label)
            set_labels(samples, samples.annotations.pop(name))
        else:
            set_labels(samples, given.attach(samples, label))
        return check_names(samples)


def _stated(layout: Layout, orientation: Orientation | None) -> bool | None:
    """Whether genes are in rows, if the user or the format says."""
    if orientation not in (None, *get_args(Orientation)):
        raise InputError(f"orientation must be {' or '.join(get_args(Orientation))}.")
    in_rows = layout.matrix.genes_in_rows
    if orientation is not None and in_rows not in (None, orientation == "genes_in_rows"):
        raise InputError(
            f"{layout.source} is in a format that keeps genes in {'rows' if in_rows else 'columns'}."
            " Leave orientation out."
        )
    return in_rows if orientation is None else orientation == "genes_in_rows"


def _by_genes(layout: Layout, genes: Sequence[str]) -> bool | None:
    across = count_genes(genes, layout.header)
    if across == len(genes) > 3:
        return False
    names = layout.row_names(genes)[1]
    down = count_genes(genes, names)
    if not across and not down:
        model, header, rows = (
            listing([quoted(name) for name in ids[:100] if name][:4])
            for ids in (genes, layout.header[1:], names)
        )
        raise InputError(
            f"{layout.source} has none of the model's genes. The model's ids look like {model}; "
            f"the file's columns are named {header}, and its rows {rows}. Use a model for this "
            "platform, or convert the ids."
        )
    return down > across if down != across else None


def _by_label(layout: Layout, label: str | None) -> bool | None:
    names = [plain_name(label)] if label else LABEL_HEADINGS
    in_header, in_rows = layout.has_column(names), layout.has_row(names)
    if in_header and in_rows:
        return None if label else _by_heading(layout)
    return in_rows if in_rows != in_header else None


def _by_heading(layout: Layout) -> bool:
    corner = plain_name(layout.header[0])
    if GENE_HEADING.fullmatch(corner) or SAMPLE_HEADING.fullmatch(corner):
        return not SAMPLE_HEADING.fullmatch(corner)
    raise InputError(
        f"Nothing says whether the genes of {layout.source} are in rows or in columns. "
        "Set orientation to genes_in_rows or genes_in_columns."
    )


def read_annotation(upload: Upload) -> dict[str, str]:
    """Readable names by gene id, from a table with the id first and a symbol or description."""
    with blame("annotation"):
        table = read_table(upload)
        table = table.without(table.lines.str.contains(r"^[#!^]"))
        top = (row for row in range(min(len(table), MOST_TITLES)) if table.width(row) > 1)
        headed = [row for row in top if ID_HEADING.fullmatch(plain_name(table.row(row, 1)[0]))][:1]
        header = [plain_name(cell) for cell in table.row(headed[0], 200)] if headed else []
        body = table[headed[0] + 1 :] if headed else table
        columns = [
            at
            for endings in (("symbol", "genename"), ("description", "title"))
            for at in [at for at, name in enumerate(header) if at and name.endswith(endings)][:1]
        ]
        ids, *parts = (column.to_list() for column in body.columns([0, *(columns or [1])]))
        found: dict[str, str] = {}
        for gene, *cells in zip(ids, *parts, strict=True):
            words = [cell for cell in cells if cell.lower() not in (*MISSING_WORDS, "---")]
            if gene and words:
                found.setdefault(gene, " ".join(words))
        if not found:
            raise InputError(f"{upload.name} needs two columns: each gene's id, and its name.")
        return found
