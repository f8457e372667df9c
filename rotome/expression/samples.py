"""Expression samples: as read, oriented and named, and as a model admits them."""

from dataclasses import dataclass, field

from rotome.arrays import BoolArray, FloatArray


@dataclass
class Samples:
    source: str
    """The file's name, for messages."""
    ids: list[str]
    genes: list[str]
    """Unique: a repeated id is followed by `.2`, `.3` and so on, in file order."""
    values: FloatArray
    """float32, shape (n_samples, n_genes); NaN where missing."""
    labels: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)
    """Other per-sample text, by column or row name: `split`, a patient, a batch."""
    descriptions: dict[str, str] = field(default_factory=dict)
    """A readable name for each gene that has one."""
    notes: list[str] = field(default_factory=list)
    """What was left out or altered in the file as a whole."""


@dataclass
class Admitted:
    """All that classifying needs of a file, which is little of it."""

    ids: list[str]
    values: FloatArray
    """The samples' values of the selected genes."""
    inputs: FloatArray
    """The classifier's inputs."""
    names: list[str | None]
    """A readable name for each selected gene, if the request gave one."""
    labelled: BoolArray
    notes: list[list[str]]
