"""Protein interaction prediction and gene-expression classification with rotation ensembles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rotome.client import Client as Client
    from rotome.loading import load_model as load_model

__version__ = "0.1.0"

# Loaded on first use, so that `import rotome` does not pay for numba or scikit-learn.
_HOMES = {
    "Client": "rotome.client",
    "load_model": "rotome.loading",
    "RotationForestClassifier": "rotome.trees.forest",
    "RotBoostClassifier": "rotome.trees.rotboost",
    "TwoDPCA": "rotome.proteins.twodpca",
    "FCBF": "rotome.expression.selectors",
    "ReliefF": "rotome.expression.selectors",
    "CFS": "rotome.expression.selectors",
    "MRMR": "rotome.expression.selectors",
    "GSNR": "rotome.expression.selectors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rotome' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
