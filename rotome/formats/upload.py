"""A user's file: its name for messages, and its content."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bs4.dammit import UnicodeDammit

from rotome.errors import InputError, TooLargeError

MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_PACKING_RATIO = 200  # sparse counts reach about 100, and one repeated byte 1,000
ALWAYS_UNPACKED_BYTES = 64 * 1024**2

_USUAL_PACKING_RATIO = 20
_CHUNK_BYTES = 1024**2


def unpacking_limit(packed_bytes: int) -> int:
    """The most that an archive of this size may unpack to."""
    return min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes))


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes | Callable[[], bytes]
    """Or the function that reads it, so that a large file is not held while it is parsed."""

    @classmethod
    def of(cls, path: Path | str) -> Self:
        path = Path(path)
        return cls(path.name, path.read_bytes if path.is_file() else path.read_bytes())

    @property
    def data(self) -> bytes:
        return self.content() if callable(self.content) else self.content

    def unpacked(self) -> bytes:
        """The content, without its gzip layer if it has one."""
        data = self.data
        if not data.startswith(b"\x1f\x8b"):
            return data
        limit = unpacking_limit(len(data))
        content = io.BytesIO()
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
                usual = min(limit, _USUAL_PACKING_RATIO * len(data) + _CHUNK_BYTES)
                while content.tell() <= usual and content.write(packed.read(_CHUNK_BYTES)):
                    pass
                # The rest of an unusually dense file is measured before any of it is kept.
                if (size := packed.seek(limit + 1)) > limit:
                    raise TooLargeError(
                        f"{self.name} unpacks to over {limit:,} bytes, the limit for a gzip file "
                        "of its size. Split it, or send it unpacked."
                    )
                packed.seek(content.tell())
                content.write(packed.read(size - content.tell()))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the gzip file is damaged or cut short.") from error
        return content.getvalue()

    def text(self) -> str:
        return tidy_text(self.raw_text())

    def raw_text(self) -> str:
        text = UnicodeDammit(self.unpacked(), user_encodings=["utf-8", "cp1252"]).unicode_markup
        if text is None or "\0" in text:
            raise InputError(f"{self.name} is a binary file, where a text file is expected.")
        return text


def tidy_text(text: str) -> str:
    """With composed accents, and a line feed at the end of each line."""
    text = unicodedata.normalize("NFC", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@contextmanager
def blame(field: str) -> Iterator[None]:
    """Name the request's field in any input error that does not name one yet."""
    try:
        yield
    except InputError as error:
        error.field = error.field or field
        raise


def quoted(text: str, most: int = 60) -> str:
    """A user's text, short and printable enough for a message."""
    shown = "".join(char if char.isprintable() else " " for char in text[:most])
    return f'"{shown}"' if len(text) <= most else f'"{shown}..."'
