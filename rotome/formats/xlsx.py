"""Excel workbooks, as lines of text cells."""

import io
import lzma
import zipfile
import zlib

import fastexcel
import numpy as np
import polars as pl

from rotome.errors import InputError, TooLargeError
from rotome.formats.upload import Upload, quoted, unpacking_limit

MAX_CELLS = 25_000_000
MAX_TEXT_BYTES = 1024**3
MAX_PARTS = 1_000

_ALWAYS_ALLOWED_CELLS = 1_000_000
_MOST_BLANKS_A_CELL = 50
_TAG = r"<(?:[^\s<>:]*:)?"  # any namespace
_ROUNDED = r"^-?0\.0[0-9]{7,8}$"
_ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError),
)


def is_workbook(upload: Upload) -> bool:
    if upload.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{upload.name} is an old or password-protected Office file. Save it as xlsx or CSV."
        )
    return upload.data.startswith(b"PK\x03\x04")


def read(upload: Upload, separator: str, hidden: str) -> tuple[pl.Series, tuple[str, ...]]:
    """The rows of the first visible sheet with a table, and a note if there are other sheets."""
    checked = _checked(upload)
    try:
        book = fastexcel.read_excel(checked)
        for name in book.sheet_names[:MAX_PARTS]:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width > 1:
                break
        else:
            raise InputError(f"{upload.name} has no sheet with a table of two columns or more.")
        cells = pl.concat(sheet.to_polars().get_columns(), rechunk=True).fill_null("")
        if cells.str.contains(_ROUNDED).any():  # as text, a number keeps only nine decimals
            exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
            numbers = pl.concat(exact.to_polars().get_columns())
            small = ((numbers.abs() < 0.1) & (numbers != 0)).fill_null(False)
            cells = numbers.cast(pl.String).zip_with(small, cells)
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise _damaged(upload) from error
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # fastexcel does not export the class
            raise
        raise _damaged(upload) from error

    cells = cells.str.normalize().str.replace_all(r"[\r\n\x00]+", " ")
    cells = cells.str.replace_all(separator, hidden)
    by_row = np.arange(len(cells)).reshape(sheet.width, -1).T
    lines = cells.gather(by_row.ravel()).reshape(by_row.shape).arr.join(separator)
    note = f"{upload.name} has several sheets, and only {quoted(name)} was read."
    return lines.alias(""), (note,) * (len(book.sheet_names) > 1)


def _damaged(upload: Upload) -> InputError:
    return InputError(f"{upload.name} is a damaged or cut-short workbook. Save it again.")


def _checked(upload: Upload) -> bytes:
    """The workbook repacked from parts that are known to fit in memory.

    The reader allocates the whole rectangle around a sheet's cells, and ends the process if it
    cannot. Repacking means that it sees exactly the bytes that were measured.
    """
    limit = min(MAX_TEXT_BYTES, unpacking_limit(len(upload.data)))
    try:
        archive = zipfile.ZipFile(io.BytesIO(upload.data))
        members = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        too_large = len(members) > MAX_PARTS or sum(part.file_size for part in members) > limit
        parts = {
            part.filename: archive.open(part).read(part.file_size)
            for part in members
            if not too_large and part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        }
    except _ZIP_ERRORS as error:
        raise _damaged(upload) from error
    if too_large:
        raise TooLargeError(f"{upload.name} unpacks to over {limit:,} bytes. Save it as CSV.")
    if "xl/workbook.xml" not in parts:
        raise InputError(
            f"{upload.name} is a zip archive, but no xlsx workbook. Send the table itself, as "
            "xlsx or as text, plain or gzipped."
        )

    shared = b"".join(xml for name, xml in parts.items() if "sharedstrings" in name.lower())
    lengths = _find(shared, _TAG + r"si(?s:.*?)</(?:[^\s<>:]*:)?si\s*>").str.len_bytes()
    sheets = [xml for xml in parts.values() if b"sheetData" in xml]
    if sum(_area(upload.name, xml) for xml in sheets) > MAX_CELLS:
        raise TooLargeError(f"{upload.name} has over {MAX_CELLS:,} cells. Save it as CSV.")
    if sum(_shared_bytes(xml, lengths) for xml in sheets) > limit:
        raise TooLargeError(f"{upload.name} holds over {limit:,} bytes of text. Save it as CSV.")
    repacked = io.BytesIO()
    with zipfile.ZipFile(repacked, "w") as target:
        for name, xml in parts.items():
            # A stated count of texts would be taken on trust, too.
            target.writestr(name, xml.replace(b"uniqueCount=", b"unused="))
    return repacked.getvalue()


def _find(xml: bytes, pattern: str) -> pl.Series:
    return pl.Series([xml.decode(errors="replace")]).str.extract_all(pattern)[0]


def _area(name: str, xml: bytes) -> float:
    """No less than the rectangle around a sheet's filled cells."""
    tags = _find(xml, _TAG + r"""c(?:\s(?:[^>"']|"[^"]*"|'[^']*')*)?/?>""")
    filled = tags.filter(~tags.str.ends_with("/>"))
    places = filled.str.extract_all(r"""r\s*=\s*["'][A-Za-z0-9]+""")
    addresses = places.explode().drop_nulls().str.replace(r"""^r\s*=\s*["']""", "")
    letters = addresses.str.replace_all("[0-9]", "").str.to_uppercase().unique()
    last = max(letters, key=lambda column: (len(column), column), default="")
    width = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(last[:9][::-1]))
    height = _largest(addresses)
    if (places.list.len() == 0).any():  # a cell with no address follows the one before it
        rows = _find(xml, _TAG + r"row\b(?s:.*?)(?:</(?:[^\s<>:]*:)?row|$)")
        stated = _find(xml, r"""r\s*=\s*["'][0-9]+""")
        width += max(rows.str.count_matches(_TAG + r"c\b"), default=len(tags))
        height += _largest(stated) + len(rows)
    if width * height > max(_ALWAYS_ALLOWED_CELLS, _MOST_BLANKS_A_CELL * len(filled)):
        raise TooLargeError(
            f"{name} has a few cells far away from its table. Delete them, or save it as CSV."
        )
    return width * height


def _largest(texts: pl.Series) -> float:
    numbers = texts.str.replace_all("[^0-9]", "").cast(pl.Float64, strict=False).drop_nulls()
    return float(numbers.to_numpy().max(initial=0))


def _shared_bytes(xml: bytes, lengths: pl.Series) -> int:
    """No less than a sheet's text, once each cell has its own copy of the shared one it names."""
    cells = _find(xml, r"""t\s*=\s*["']s["'](?:[^<]*<v>[0-9]+</v></c>)?""")
    named = cells.str.extract("<v>([0-9]+)<").cast(pl.UInt32, strict=False)
    known = named.filter(named < len(lengths))
    sizes = lengths.to_numpy().astype(np.int64)
    return int(sizes[known.to_numpy()].sum() + (len(cells) - len(known)) * sizes.max(initial=0))
