"""What every set of samples must satisfy, however it came."""

from collections import Counter

from rotome.errors import InputError, TooLargeError, listing
from rotome.expression.samples import Samples
from rotome.formats.upload import quoted

MAX_SAMPLES = 100_000
MAX_GENES = 2_000_000
MAX_CELLS = 250_000_000
MAX_NAME_LENGTH = 1_000


def check_size(source: str, n_samples: int, n_genes: int) -> None:
    for count, limit, things in (n_samples, MAX_SAMPLES, "samples"), (n_genes, MAX_GENES, "genes"):
        if count > limit:
            raise TooLargeError(f"{source} has {count:,} {things}, and the limit is {limit:,}.")
        if not count:
            raise InputError(f"{source} has no {things} with numeric values.")


def check_names(samples: Samples) -> Samples:
    for names in samples.ids, samples.genes, samples.labels or [""]:
        if max(map(len, names)) > MAX_NAME_LENGTH:
            longest = max(names, key=len)
            raise InputError(
                f"{samples.source}: the name {quoted(longest)} has over {MAX_NAME_LENGTH:,} "
                "characters. Shorten it."
            )
    if repeated := [quoted(name) for name, count in Counter(samples.ids).items() if count > 1]:
        raise InputError(
            f"{samples.source}: more than one sample is named {listing(repeated)}. "
            "Give each sample its own name."
        )
    return samples
