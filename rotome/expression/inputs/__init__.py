"""Users' expression files and JSON, as oriented and named samples."""

from rotome.expression.inputs.annotation import read_annotation
from rotome.expression.inputs.files import Orientation, read_labelled, read_samples
from rotome.expression.inputs.genes import match_genes
from rotome.expression.inputs.records import samples_from_records

__all__ = [
    "Orientation",
    "match_genes",
    "read_annotation",
    "read_labelled",
    "read_samples",
    "samples_from_records",
]
