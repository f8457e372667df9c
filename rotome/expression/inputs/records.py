"""Samples that came as JSON."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rotome.arrays import FloatArray
from rotome.errors import InputError, TooLargeError
from rotome.expression.inputs.genes import number_repeats
from rotome.expression.inputs.limits import MAX_CELLS, check_names, check_size
from rotome.expression.samples import Samples
from rotome.formats.table import MAX_ANNOTATIONS
from rotome.formats.upload import blame, quoted


def samples_from_records(records: Sequence[Mapping[str, Any]]) -> Samples:
    """Each record has `values` by gene, and may have an `id`, a `label` and other text.

    A gene that is null in a record, or absent from it, is missing.
    """
    with blame("samples"):
        for at, record in enumerate(records):
            if not isinstance(record.get("values"), Mapping):
                raise InputError(f'samples[{at}] needs "values": a number for each gene, by id.')
        genes = list(dict.fromkeys(chain.from_iterable(record["values"] for record in records)))
        check_size("The request", len(records), len(genes))
        given = sum(len(record["values"]) for record in records)
        if len(records) * len(genes) > min(MAX_CELLS, max(100 * given, 10_000_000)):
            raise TooLargeError("The samples have too many different genes. Send fewer at a time.")
        values = np.full((len(records), len(genes)), np.nan, dtype=np.float32)
        columns = {gene: at for at, gene in enumerate(genes)}
        for at, record in enumerate(records):
            names = list(record["values"])
            row = _numbers(record["values"], at)
            values[at, slice(None) if names == genes else [columns[n] for n in names]] = row

        keys = [key for key in dict.fromkeys(chain.from_iterable(records)) if key != "values"]
        if len(keys) > MAX_ANNOTATIONS:
            raise TooLargeError(f"The samples have over {MAX_ANNOTATIONS:,} different fields.")
        text = {key: [_text(record.get(key)) for record in records] for key in keys}
        text = {key: cells for key, cells in text.items() if any(cells)}
        ids = text.pop("id", [""] * len(records))
        ids = [name or f"sample_{number}" for number, name in enumerate(ids, 1)]
        samples = Samples("samples", ids, _texts(genes), values, annotations=text)
        # Samples to classify may carry a known class or none, and must all stay.
        for name in "label", "class":
            if samples.labels is None and all(text.get(name, [""])):
                samples.labels = text.pop(name)
        return check_names(samples)


def _text(value: object) -> str:
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _texts(genes: list[str]) -> list[str]:
    return number_repeats([gene if gene.isascii() else _text(gene) for gene in map(str, genes)])


def _numbers(values: Mapping[str, Any], sample: int) -> FloatArray:
    if (row := _finite(list(values.values()))) is not None:
        return row
    gene = next(gene for gene, value in values.items() if _finite([value]) is None)
    raise InputError(
        f"samples[{sample}], gene {quoted(str(gene))}: {quoted(str(values[gene]))} is not a "
        "finite number. Write null for a missing value."
    )


def _finite(values: list[Any]) -> FloatArray | None:
    try:
        with np.errstate(over="ignore"):
            row = np.array(values, dtype=np.float32)
    except (TypeError, ValueError, OverflowError):
        return None
    return row if row.ndim == 1 and not np.isinf(row).any() else None
