import datetime
import io
import zipfile

import pytest
import xlsxwriter

from rotome.errors import InputError, TooLargeError
from rotome.expression.inputs import read_labelled, read_samples
from rotome.formats.table import read_table
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs


def workbook(*sheets, top=0, extra=None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows, top):
                sheet.write_row(at, 0, row)
        if extra:
            extra(book, sheet)
    return Upload("book.xlsx", data.getvalue())


def edited(upload, edit):
    source, data = zipfile.ZipFile(io.BytesIO(upload.data)), io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, edit(source.read(name)))
    return Upload(upload.name, data.getvalue())


MATRIX = [["gene", "s1", "s2"], ["TP53", 1.5, 1.2345678e-8], [1007, -3, None]]


def test_a_matrix_and_its_sheet_of_labels_may_be_workbooks():
    labels = workbook([["Sample", "Class"], ["s2", 0], ["s1", 1]])
    samples = read_labelled(workbook([["My study"], [], *MATRIX]), labels)
    assert (samples.ids, samples.genes, samples.labels) == (
        ["s1", "s2"],
        ["TP53", "1007"],
        ["1", "0"],
    )
    assert samples.values[0].tolist() == [1.5, -3]
    assert samples.values[1, 0] == pytest.approx(1.2345678e-8, rel=1e-6, abs=0)


def test_a_pair_list_may_be_a_workbook():
    proteins = {"p 1": "MEEPQSDPSVEPP", "p2": "MCNTNMSVPTDGA"}
    pairs = read_pairs(
        workbook([["a", "b", "label"], ["p 1", "p2", True]]), proteins, labelled=True
    )
    assert pairs.table.rows() == [("p 1", "p2", 0, 1, 1)]


def test_an_id_that_excel_stored_as_a_date_is_recognised():
    upload = workbook([*MATRIX, [datetime.date(2024, 9, 2), 5, 6]])
    assert "SEPT2 into 2024-09-02" in read_samples(upload, ["TP53", "SEPT2"]).notes[0]


def test_the_first_sheet_with_a_table_is_read_and_named():
    table = read_table(workbook([["Read me"]], MATRIX, top=3))
    assert table.row(0) == MATRIX[0]
    assert table.where(0) == "book.xlsx line 4"
    assert '"Sheet2"' in table.notes[0]


def test_formatting_far_from_the_table_does_no_harm():
    def paint(book, sheet):
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))

    assert len(read_table(workbook(MATRIX, extra=paint))) == 3


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: xml,
        lambda xml: xml.replace(b'<c r="WQK1000001"', b"<c x='/>' r = 'wqk1000001'"),
    ],
)
def test_one_cell_in_the_far_corner_is_refused_before_the_grid_is_allocated(respell):
    upload = workbook(MATRIX, extra=lambda book, sheet: sheet.write(1_000_000, 16_000, 1))
    with pytest.raises(TooLargeError, match="far away"):
        read_table(edited(upload, respell))


def test_one_long_text_named_by_many_cells_is_refused():
    with pytest.raises(TooLargeError, match="bytes of text"):
        read_table(workbook([["x" * 32_000] * 50] * 100))


def test_a_zip_bomb_is_refused():
    bomb = edited(workbook(MATRIX), lambda xml: xml.replace(b"<sheetData>", b" " * 70_000_000))
    with pytest.raises(TooLargeError, match="unpacks to over"):
        read_table(bomb)


def test_a_false_count_of_texts_does_no_harm():
    def inflate(xml):
        return xml.replace(b'uniqueCount="4"', b'uniqueCount="999999999999"')

    assert len(read_table(edited(workbook(MATRIX), inflate))) == 3


def test_other_office_files_and_archives_are_refused_with_the_remedy():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as target:
        target.writestr("table.csv", "a,b")
    for data, cause in [
        (archive.getvalue(), "no xlsx workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "Save it as xlsx or CSV"),
        (workbook(MATRIX).data[:2000], "damaged"),
        (edited(workbook(MATRIX), lambda xml: xml.replace(b"<v>0<", b"<v>99<")).data, "damaged"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_table(Upload("book.xlsx", data))
