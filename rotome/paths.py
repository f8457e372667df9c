"""Where Rotome's own files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent


def data_dir() -> Path:
    """The per-user folder for the job database, language-model weights and search index."""
    return Path(os.environ.get("ROTOME_DATA_DIR") or platformdirs.user_data_dir("rotome"))


def packaged(folder: str) -> Path:
    """`models`, `migrations` or `examples`: in a wheel inside the package, else beside it."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder
