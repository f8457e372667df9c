"""Profile sources by name."""

from dataclasses import dataclass

from rotome.proteins.language_model import LanguageModel
from rotome.proteins.profiles import ProfileSource, SourceName
from rotome.proteins.weights import LANGUAGE_MODELS


@dataclass(frozen=True)
class SourceStatus:
    ready: bool
    fingerprint: str | None
    release: str | None
    remedy: str | None
    """What to run when the source is not ready."""


def open_source(name: SourceName, threads: int = 1) -> ProfileSource:
    """Cheap: weights are fetched and programs started only when a protein is encoded."""
    if name in LANGUAGE_MODELS:
        return LanguageModel(LANGUAGE_MODELS[name], threads)
    from rotome.proteins import homology

    return homology.open_source(name, threads)


def source_status(name: SourceName) -> SourceStatus:
    """Whether the source can encode without a download. Quick, and changes nothing."""
    if name in LANGUAGE_MODELS:
        model = LanguageModel(LANGUAGE_MODELS[name])
        ready = model.weights.path.is_file()
        remedy = None if ready else model.weights.remedy
        return SourceStatus(ready, model.fingerprint, model.release, remedy)
    from rotome.proteins import homology

    status = homology.status(name)
    return SourceStatus(status.ready, status.fingerprint, status.release, status.remedy)
