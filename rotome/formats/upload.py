"""A user's file: its name for messages, and its content."""

import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bs4.dammit import UnicodeDammit

from rotome.errors import InputError, TooLargeError

MAX_UNPACKED_BYTES = 2 * 1024**3


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes

    @classmethod
    def of(cls, path: Path | str) -> Self:
        return cls(Path(path).name, Path(path).read_bytes())

    def unpacked(self) -> bytes:
        """The content, without its gzip layer if it has one."""
        if not self.data.startswith(b"\x1f\x8b"):
            return self.data
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(self.data)).read(MAX_UNPACKED_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the gzip file is damaged or cut short.") from error
        if len(content) > MAX_UNPACKED_BYTES:
            raise TooLargeError(f"{self.name} unpacks to over {MAX_UNPACKED_BYTES:,} bytes.")
        return content

    def text(self) -> str:
        text = UnicodeDammit(self.unpacked(), user_encodings=["utf-8", "cp1252"]).unicode_markup
        if text is None or "\0" in text:
            raise InputError(f"{self.name} is a binary file, where a text file is expected.")
        return text
