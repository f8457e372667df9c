"""Zip and tar archives, read in memory. Nothing is written to disk and no link is followed."""

import bz2
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath

from rotome.errors import InputError, TooLargeError
from rotome.formats.upload import Upload, unpacking_limit

MAX_MEMBERS = 200_000

_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError)
_ARCHIVE_DAMAGE = (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile, NotImplementedError)


def members(upload: Upload) -> Iterator[Upload] | None:
    """An archive's files, named `archive/path` and gunzipped, or None if it is not an archive."""
    upload = Upload(upload.name, upload.data)  # Read once.
    limit = unpacking_limit(len(upload.data))
    data = _decompressed(upload, limit)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _bounded(upload.name, _zipped(data, limit), limit)
    if data[257:262] == b"ustar":
        return _bounded(upload.name, _tarred(data, limit), limit)
    return None


def _decompressed(upload: Upload, limit: int) -> bytes:
    is_xz = upload.data.startswith(b"\xfd7zXZ\0")
    if not is_xz and (upload.data[:3], upload.data[4:10]) != (b"BZh", b"1AY&SY"):
        return upload.unpacked()
    try:
        with (lzma.LZMAFile if is_xz else bz2.BZ2File)(io.BytesIO(upload.data)) as file:
            data = file.read(limit + 1)
    except _DAMAGE as error:
        raise _damaged(upload.name) from error
    if len(data) > limit:
        raise _too_large(upload.name, limit)
    return data


def _zipped(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            # The other methods cannot be stopped part of the way through a member.
            plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if entry.flag_bits & 1 or not plain:
                raise InputError("has a password or a rare compression method: zip it plainly")
            with archive.open(entry) as file:
                yield entry.filename, file.read(limit + 1)


def _tarred(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for entry in archive:
            file = archive.extractfile(entry) if entry.isfile() else None
            yield (entry.name, file.read(min(entry.size, limit + 1))) if file else ("", b"")
        if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def _bounded(name: str, entries: Iterator[tuple[str, bytes]], limit: int) -> Iterator[Upload]:
    total = 0
    for count, (path, data) in enumerate(_explained(name, entries)):
        if count == MAX_MEMBERS:
            raise TooLargeError(f"{name} holds over {MAX_MEMBERS:,} files. Split it.")
        shown = f"{name}/{path.encode(errors='replace').decode().removeprefix('./')}"
        content = Upload(shown, data).unpacked()
        total += max(len(data), len(content))
        if total > limit:
            raise _too_large(name, limit)
        base = PurePosixPath(path.replace("\\", "/")).name
        # macOS adds a "._" twin of every file.
        if base and not base.startswith(".") and not path.endswith("/"):
            yield Upload(shown, content)


def _explained(name: str, entries: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    try:
        yield from entries
    except InputError as error:
        raise InputError(f"{name} {error}.") from None
    except _ARCHIVE_DAMAGE as error:
        raise _damaged(name) from error


def _damaged(name: str) -> InputError:
    return InputError(f"{name}: the archive is damaged or cut short. Pack it again.")


def _too_large(name: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"{name} unpacks to over {limit:,} bytes, the limit for an archive of its size. Split it."
    )
