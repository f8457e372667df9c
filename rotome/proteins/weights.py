"""The language models' weights: which they are, where they lie, and how they are fetched."""

import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from filelock import FileLock

from rotome.arrays import Arrays
from rotome.errors import NotReadyError
from rotome.paths import data_dir

_FILE = "model.safetensors"


def _named_folder() -> Path | None:
    named = os.environ.get("ROTOME_WEIGHTS_DIR")
    return Path(named) if named else None


@dataclass(frozen=True)
class Weights:
    repository: str
    revision: str
    sha256: str
    title: str
    n_layers: int
    width: int

    @property
    def path(self) -> Path:
        """Under the model's name. The default model may also lie directly in the named folder."""
        folder = _named_folder() or data_dir() / "weights"
        own = folder / self.repository.partition("/")[2]
        directly = self == ESM2_8M and _named_folder() and not own.is_dir()
        return (folder if directly else own) / _FILE

    @property
    def downloadable(self) -> bool:
        """An operator who names a folder wants no downloads."""
        return _named_folder() is None

    @property
    def remedy(self) -> str:
        command = "`rotome models fetch`" if self == ESM2_8M else "`rotome models fetch --large`"
        put = f"{_FILE} of {self.repository} at {self.path}"
        if self.downloadable:
            return f"Run {command} with a network connection, or put {put}."
        return f"Put {put}, or unset ROTOME_WEIGHTS_DIR and run {command}."

    def fetch(self) -> Path:
        """The weights file, downloaded first if it is not here yet."""
        path = self.path
        if path.is_file():
            return path
        if not self.downloadable:
            raise NotReadyError(f"The weights of {self.title} are missing. {self.remedy}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                    download = self._download(folder)
                    self._verified(download)
                    download.replace(path)
        return path

    def load(self) -> Arrays:
        return safetensors.numpy.load(self._verified(self.fetch()))

    def _download(self, folder: str) -> Path:
        import huggingface_hub
        from huggingface_hub import constants

        constants.HF_HUB_DISABLE_TELEMETRY = True
        url = huggingface_hub.hf_hub_url(self.repository, _FILE, revision=self.revision)
        try:
            # One try first: the download itself keeps retrying when there is no network.
            huggingface_hub.get_hf_file_metadata(url, token=False)
            return Path(
                huggingface_hub.hf_hub_download(
                    self.repository, _FILE, revision=self.revision, local_dir=folder, token=False
                )
            )
        except Exception as error:  # the hub's errors, its HTTP client's and the system's
            raise NotReadyError(
                f"The weights of {self.title} could not be downloaded: there is no network, or the"
                f" model hub did not serve them ({type(error).__name__}). {self.remedy}"
            ) from error

    def _verified(self, path: Path) -> bytes:
        data = path.read_bytes()
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise NotReadyError(
                f"{path} is not the weights file of {self.title}: its checksum differs. Remove it."
                f" {self.remedy}"
            )
        return data


ESM2_8M = Weights(
    "facebook/esm2_t6_8M_UR50D",
    "c731040fcd8d73dceaa04b0a8e6329b345b0f5df",
    "24c5fa474c48f3b754b86efe752d5f189d2bcd88190fa2270fc92b2ef3034189",
    "ESM-2 8M",
    n_layers=6,
    width=320,
)

ESM2_35M = Weights(
    "facebook/esm2_t12_35M_UR50D",
    "6fbf070e65b0b7291e7bbcd451118c216cff79d8",
    "e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0",
    "ESM-2 35M",
    n_layers=12,
    width=480,
)

DEFAULT_SOURCE = "language-model"
LARGE_SOURCE = "language-model-large"
LANGUAGE_MODELS = {DEFAULT_SOURCE: ESM2_8M, LARGE_SOURCE: ESM2_35M}
"""By the name of the profile source."""
