"""Model files as models."""

from os import PathLike
from pathlib import Path
from typing import Any

from rotome.errors import InputError, NotFoundError
from rotome.model_file import ModelFile
from rotome.paths import packaged


def from_file(file: ModelFile) -> Any:
    """A `PairModel` or an `ExpressionModel`. Every array of the file is checked."""
    # Imported on use: a server that only passes pairs on to workers never loads the kernels.
    match file.card.get("kind"):
        case "pairs":
            from rotome.proteins.model import PairModel

            return PairModel.from_file(file)
        case "expression":
            from rotome.expression.model import ExpressionModel

            return ExpressionModel.from_file(file)
    raise InputError("The model file is damaged: its card names no known kind of model.")


def load_model(name_or_path: str | PathLike[str]) -> Any:
    """A shipped model by its name, or an exported one by its path, for use without a server."""
    shipped = {path.stem: path for path in sorted(packaged("models").glob("*.safetensors"))}
    path = Path(name_or_path).expanduser()
    if isinstance(name_or_path, str):
        path = shipped.get(name_or_path, path)
    if not path.is_file():
        raise NotFoundError(
            f'"{name_or_path}" is neither a file nor a shipped model ({", ".join(shipped)}). To use'
            " a model that you trained, save it with `rotome models export NAME`."
        )
    return from_file(ModelFile.from_bytes(path.read_bytes()))
