"""The request fields that carry proteins, pairs and samples, and what they read as."""

from typing import Annotated, Any, NotRequired

import polars as pl
from pydantic import ConfigDict, Field, StringConstraints, with_config
from typing_extensions import TypedDict

from app.bodies import Fields, or_file
from rotome.errors import InputError
from rotome.expression.inputs import Orientation, read_labelled, read_samples, samples_from_records
from rotome.expression.samples import Samples
from rotome.formats.upload import Upload
from rotome.proteins.inputs import OnInvalid, read_pairs, read_proteins
from rotome.proteins.pairs import Pairs, Proteins
from rotome.store.models import NAME_PATTERN
from worker.planning import Encodable

ModelName = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
MaxRate = Annotated[
    float,
    Field(
        ge=0,
        le=1,
        description="A pair `interacts` when at most this share of held-out non-interacting pairs"
        " scores as high.",
    ),
]
File = Annotated[Upload | None, or_file(str | None)]
Sequences = Annotated[dict[str, str] | Upload | None, or_file(dict[str, str] | None)]


class Pair(TypedDict):
    a: str
    b: str
    label: NotRequired[bool | int | str | None]
    split: NotRequired[str | None]


@with_config(ConfigDict(extra="allow", coerce_numbers_to_str=True))
class Sample(TypedDict):
    id: NotRequired[str]
    values: dict[str, Any]
    label: NotRequired[Any]


class ProteinFields(Fields):
    proteins: Sequences = Field(None, description="Sequences by name, or a FASTA file.")
    pssms: Annotated[list[Upload] | None, or_file(list[str] | None)] = Field(
        None,
        description="Your own ASCII PSSMs or A3M alignments, in place of a search: one file,"
        " several, or a zip or tar.",
    )
    on_invalid: OnInvalid = Field(
        "refuse", description="`skip` leaves bad records out, and lists them in the result."
    )

    def encodable(self) -> Encodable:
        """The `proteins`, or else those that the `pssms` are of."""
        proteins = None
        if self.proteins is not None:
            proteins = read_proteins(self.proteins, on_invalid=self.on_invalid)
        if self.pssms:
            from rotome.proteins.supplied import read_profiles

            return Encodable(*read_profiles(self.pssms, proteins))
        if proteins is None:
            raise InputError(
                'Send "proteins": a FASTA file, or sequences by name.', field="proteins"
            )
        return Encodable(proteins)


class SampleFields(Fields):
    samples: list[Sample] | None = Field(
        None, min_length=1, description="Expression samples: each gene's value, by its id."
    )
    expression: File = Field(None, description="An expression table, in place of `samples`.")
    orientation: Orientation | None = Field(
        None, description="Needed only when the table's ids and labels do not tell."
    )

    def holds_samples(self, protein_fields: tuple[str, ...]) -> bool:
        """Whether this is about expression. Refuses a request about both kinds, or neither."""
        samples = [name for name in ("samples", "expression") if getattr(self, name) is not None]
        proteins = [name for name in protein_fields if getattr(self, name) is not None]
        if len(samples) + bool(proteins) > 1:
            raise InputError(f"Send only one of: {', '.join(samples + proteins[:1])}.")
        if not samples and not proteins:
            raise InputError(
                f'Send "{protein_fields[0]}", or for expression "samples" or an "expression" file.'
                " /docs has examples."
            )
        return bool(samples)

    def read_samples(self, genes: list[str]) -> Samples:
        if self.expression is None:
            return samples_from_records(self.samples or [])
        return read_samples(self.expression, genes, orientation=self.orientation)


class LabelledSampleFields(SampleFields):
    labels: File = Field(None, description="A CLS file, or a sheet of samples and their classes.")
    label: str | None = Field(
        None, description="The column or annotation row that holds the classes. Default: `class`."
    )

    def read_labelled(self, genes: list[str] | None = None) -> Samples:
        if self.expression is not None:
            return read_labelled(
                self.expression,
                self.labels,
                label=self.label,
                orientation=self.orientation,
                genes=genes,
            )
        if self.labels is not None or self.label is not None:
            raise InputError('With "samples", give each sample its own "label".', field="labels")
        samples = samples_from_records(self.samples or [])
        if samples.labels is None:
            raise InputError('Each of the samples needs a "label".', field="samples")
        return samples


class PairFields(ProteinFields):
    pairs: Annotated[list[Pair] | Upload | None, or_file(list[Pair] | None)] = Field(
        None,
        description="Pairs of sequences or, when `proteins` is given, of names; or a file that"
        " lists them.",
    )

    def read_pairs(self, *, labelled: bool = False) -> tuple[Pairs, Encodable]:
        if self.pairs is None:
            raise InputError(
                'Send "pairs" too. To score every pair of the proteins, use /screen.', field="pairs"
            )
        listed = self.pairs if isinstance(self.pairs, Upload) else _frame(self.pairs, labelled)
        own = self.encodable() if self.pssms else None
        proteins: Any = own.proteins if own else self.proteins
        pairs = read_pairs(listed, proteins, labelled=labelled, on_invalid=self.on_invalid)
        return pairs, _subset(own, pairs.proteins)


def _frame(pairs: list[Any], labelled: bool) -> pl.DataFrame:
    columns = {name: [pair[name] for pair in pairs] for name in ("a", "b")}
    for name in ("label", "split") if labelled else ():
        columns[name] = [None if (v := pair.get(name)) is None else str(v) for pair in pairs]
    return pl.DataFrame([pl.Series(name, cells, pl.String) for name, cells in columns.items()])


def _subset(whole: Encodable | None, used: Proteins) -> Encodable:
    if whole is None or whole.supplied is None:
        return Encodable(used)
    by_name = dict(zip(whole.proteins.names, whole.supplied, strict=True))
    return Encodable(used, [by_name[name] for name in used.names])
