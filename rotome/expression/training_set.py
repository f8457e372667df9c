"""What makes labelled samples unfit for training, as far as it can be seen at once."""

from collections import Counter

import numpy as np

from rotome.errors import InputError, TooLargeError, listing
from rotome.expression.recipe import ExpressionRecipe
from rotome.expression.samples import Samples

MAX_CLASSES = 100
MAX_RELIEFF_SAMPLES = 10_000


def check_training_set(samples: Samples, recipe: ExpressionRecipe | None = None) -> None:
    """Raises InputError if no model can be trained on these samples, or none by this recipe."""
    source = samples.source
    if samples.labels is None:
        raise InputError(f'{source} has no labels. Add a "class" column, or send a labels file.')
    sizes = Counter(samples.labels)
    if len(sizes) < 2:
        raise InputError(
            f"{source}: every sample is in one class ({listing(list(sizes))}). Training needs at"
            " least two."
        )
    if lone := [f'"{label}"' for label, size in sizes.items() if size == 1]:
        raise InputError(
            f"{source}: only one sample is in class {listing(lone)}. Each class needs at least"
            " two: add samples, leave the class out, or check the spelling of the labels."
        )
    if len(sizes) > MAX_CLASSES:
        raise TooLargeError(f"{source} has {len(sizes):,} classes; the limit is {MAX_CLASSES}.")

    low, high = np.fmin.reduce(samples.values), np.fmax.reduce(samples.values)
    if not (low < high).any():
        raise InputError(
            f"{source}: every gene is constant or empty, so there is nothing to learn."
        )
    if empty := np.flatnonzero(np.isnan(samples.values).all(axis=1)).tolist():
        names = listing([f'"{samples.ids[row]}"' for row in empty])
        raise InputError(f"{source}: sample {names} has no values. Leave it out.")
    if recipe is None:
        return
    if recipe.normalisation in ("log", "log-cpm") and not (high > 0).any():
        raise InputError(
            f'{source} has no positive value, so "{recipe.normalisation}" cannot apply.'
        )
    if recipe.normalisation == "log-cpm" and (low < 0).any():
        raise InputError(
            f'{source} has negative values, and "log-cpm" is for counts. Use "auto" or "rank".'
        )
    if recipe.selector.method == "relieff" and len(samples.ids) > MAX_RELIEFF_SAMPLES:
        raise TooLargeError(
            f"ReliefF compares all pairs of samples, and takes at most {MAX_RELIEFF_SAMPLES:,}."
            f" {source} has {len(samples.ids):,}: choose another selector."
        )
