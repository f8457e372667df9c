"""Profiles and descriptors of proteins, and the genes that a recipe selects."""

import numpy as np
import polars as pl

from rotome.arrays import FloatArray
from rotome.expression.recipe import ExpressionRecipe
from rotome.expression.samples import Samples
from rotome.proteins.descriptors import DESCRIPTORS, DescriptorName
from rotome.proteins.pairs import Proteins
from rotome.proteins.profiles import Encoding
from rotome.store import models, results
from rotome.store.jobs import Part, Plan
from rotome.store.queue import Output
from worker.parcels import pack
from worker.planning import Encodable, Planner, scored_by
from worker.work import PROTEIN_NAMES, Work


def plan_proteins(
    planner: Planner, encodable: Encodable, source: str, descriptor: str, entry: models.Entry | None
) -> Plan:
    """With a model, the descriptor is the model's own."""
    proteins = encodable.proteins
    parts = planner.encoding_parts("features.describe", source, encodable, descriptor=descriptor)
    summary = {
        "profile_source": "uploaded" if encodable.supplied else source,
        "profile_release": planner.release(source, encodable),
        "descriptor": descriptor,
        "skipped": proteins.skipped,
    }
    inputs = {PROTEIN_NAMES: pack(proteins.names), "notes": pack(proteins.notes)}
    plan = Plan("features", [parts], inputs, summary)
    return scored_by(entry, plan) if entry else plan


def _rows(array: FloatArray) -> pl.Series:
    return pl.Series(np.asarray(array, np.float32)).cast(pl.List(pl.Float32))


def plain_descriptors(name: DescriptorName, encodings: list[Encoding]) -> FloatArray:
    return np.array([DESCRIPTORS[name](encoding.profile).ravel() for encoding in encodings])


def profile_rows(
    proteins: Proteins, encodings: list[Encoding], descriptors: FloatArray
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "protein": proteins.names,
            "sequence": proteins.sequences,
            "profile": [_rows(encoding.profile) for encoding in encodings],
            "descriptor": _rows(descriptors),
            "notes": [[*proteins.notes.get(at, ()), *e.notes] for at, e in enumerate(encodings)],
        },
        schema_overrides={"notes": pl.List(pl.String)},
    )


def describe(work: Work) -> Output:
    encodings, start = list(work.encodings()), work.options["start"]
    if "model" in work.options:
        model = work.model()
        descriptors = model.describe(model.recipe.summarise(encodings))
    else:
        descriptors = plain_descriptors(work.options["descriptor"], encodings)
    names, notes = work.kept("proteins", lambda: (work.blob(PROTEIN_NAMES), work.blob("notes")))
    own = Proteins(
        names[start : start + len(encodings)],
        work.data["sequences"],
        {at - start: texts for at, texts in notes.items()},
    )
    return Output(results.blocks(profile_rows(own, encodings, descriptors), start))


def plan_genes(samples: Samples, recipe: ExpressionRecipe) -> Plan:
    options = {"recipe": recipe.model_dump(mode="json")}
    part = Part("features.select_genes", 1e-6 * samples.values.size, options)
    return Plan(
        "features", [[part]], {"samples": pack(samples)}, options | {"notes": samples.notes}
    )


def select_genes(work: Work) -> Output:
    from rotome.expression.features import GeneFeatures

    samples = work.blob("samples")
    recipe = ExpressionRecipe.model_validate(work.options["recipe"])
    labels = np.unique(samples.labels, return_inverse=True)[1]
    chosen = GeneFeatures.fit(recipe, samples.values, labels, work.threads, work.progress).selected
    genes = [samples.genes[gene] for gene in chosen]
    names = pl.Series([samples.descriptions.get(gene) for gene in genes], dtype=pl.String)
    rows = pl.DataFrame({"rank": range(1, len(genes) + 1), "gene": genes, "name": names})
    return Output(results.blocks(rows, 0))
