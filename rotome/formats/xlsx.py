"""Excel workbooks, as lines of text cells."""

import fastexcel
import polars as pl

from rotome.formats.upload import Upload


def is_workbook(upload: Upload) -> bool:
    return upload.data.startswith(b"PK\x03\x04")


def read(upload: Upload, separator: str, hidden: str) -> tuple[pl.Series, tuple[str, ...]]:
    sheet = fastexcel.read_excel(upload.data).load_sheet(0, header_row=None, dtypes="string")
    cells = pl.all().fill_null("").str.replace_all(separator, hidden, literal=True)
    return sheet.to_polars().select(pl.concat_str(cells, separator=separator)).to_series(), ()
