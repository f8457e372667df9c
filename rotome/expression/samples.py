"""Expression samples, oriented and named."""

from dataclasses import dataclass, field

from rotome.arrays import FloatArray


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
