"""Gene selectors. The scikit-learn classes load on use, since the algorithms do not need them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rotome.expression.selectors.estimators import CFS, FCBF, GSNR, MRMR, ReliefF

__all__ = ["CFS", "FCBF", "GSNR", "MRMR", "ReliefF"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators"), name)
