"""Downloading Swiss-Prot. Each UniProt folder lists its files' sizes and MD5 sums in a metalink."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import httpx

from rotome.errors import RotomeError
from rotome.progress import Progress, silent
from rotome.proteins.homology.database import root

FASTA = "uniprot_sprot.fasta.gz"

_ATTEMPTS = 4


class DownloadError(RotomeError):
    title = "The download failed"


@dataclass(frozen=True)
class Release:
    url: str
    name: str
    size: int
    md5: str


def _client() -> httpx.Client:
    return httpx.Client(follow_redirects=True, timeout=60, headers={"Accept-Encoding": "identity"})


def current_release(folder_url: str) -> Release:
    folder_url = folder_url.rstrip("/")
    url = f"{folder_url}/RELEASE.metalink"
    try:
        with _client() as client:
            metalink = ElementTree.fromstring(client.get(url).raise_for_status().content)
    except (httpx.HTTPError, httpx.InvalidURL, ElementTree.ParseError) as error:
        raise DownloadError(
            f"{url} could not be read ({_first_line(error)}). Check the connection, or name a"
            " mirror with --url."
        ) from error
    entry = f"{{*}}files/{{*}}file[@name='{FASTA}']"
    version = metalink.findtext("{*}version", "").strip()
    size = metalink.findtext(f"{entry}/{{*}}size", "").strip()
    md5 = metalink.findtext(f"{entry}//{{*}}hash[@type='md5']", "").strip().lower()
    if not (version and size.isdecimal() and re.fullmatch("[0-9a-f]{32}", md5)):
        raise DownloadError(f"{url} does not give the release, size and checksum of {FASTA}.")
    return Release(f"{folder_url}/{FASTA}", f"Swiss-Prot {version}", int(size), md5)


def download(release: Release, progress: Progress = silent) -> Path:
    """The verified file, for the caller to remove. What an earlier call left is continued."""
    folder = root() / "download"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{release.md5}.fasta.gz"
    for other_release in set(folder.iterdir()) - {path}:
        other_release.unlink()
    path.touch()
    cause = "the server sent too little"
    with _client() as client:
        for _ in range(_ATTEMPTS):
            if path.stat().st_size >= release.size:
                break
            try:
                _continue(client, release, path, progress)
            except httpx.HTTPError as error:
                cause = _first_line(error)
    if (received := path.stat().st_size) < release.size:
        raise DownloadError(
            f"The download stopped at {received:,} of {release.size:,} bytes ({cause}). Run the"
            " command again to continue from there."
        )
    with path.open("rb") as file:
        md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if md5 != release.md5:
        path.unlink()
        raise DownloadError(
            f"{FASTA} does not match UniProt's checksum and was discarded. Run the command again."
        )
    progress(1.0)
    return path


def _continue(client: httpx.Client, release: Release, path: Path, progress: Progress) -> None:
    headers = {"Range": f"bytes={path.stat().st_size}-"}
    with client.stream("GET", release.url, headers=headers) as response:
        resumed = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
        with path.open("ab" if resumed else "wb") as file:
            for chunk in response.iter_raw():
                file.write(chunk)
                if file.tell() > release.size:
                    return
                progress(file.tell() / release.size)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
