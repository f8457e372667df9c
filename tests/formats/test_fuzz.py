"""Damaged files give a sound result or an InputError, and nothing else."""

import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError
from rotome.expression.inputs import read_annotation, read_labelled, read_samples
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_pairs

pytestmark = pytest.mark.timeout(120)

MATRIX = "gene,s1,s2,s3\nclass,A,B,A\ng1,1.5,2,3\ng2,4,NA,6\n"
MATRICES = [
    MATRIX,
    '"";"class";"g1";"g2"\n"s1";"A";1,5;4\n"s2";"B";2;NA\n"s3";"A";3;6\n',
    "#1.3\n2\t2\t1\t1\nid\td\ts1\ts2\nclass\tna\tA\tB\ng1\tx\t1\t2\ng2\ty\t3\t4\n",
    "Description\tAccession\ts1\t\ts2\n\tc\t\tc\n1\none\tg1\t1\tA\t2\tP\n",
    "@relation r\n@attribute 'g1' real\n@attribute c {A,B}\n@data\n1,'A'\n?,B\n",
    '!Sample_characteristics_ch1\t"class: A"\n!series_matrix_table_begin\n"ID_REF"\t"s1"\n'
    '"g1"\t1\n!series_matrix_table_end\n',
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\ts1\ng1\t1\t1\t9\t+\t9\t5\n",
    "Name\tLength\tEffectiveLength\tTPM\tNumReads\ng1\t9\t7\t0.2\t1\n",
    "g1\t1\ng2\t3\n__no_feature\t9\n",
]
LABELS = [
    "3 2 1\n# A B\n0 1 0\n",
    "sample,class,split\ns1,A,x\ns2,B,y\ns3,A,x\n",
    "s1 A\ns2 B\ns3 A",
]
FASTA = ">sp|P04637|P53 GN=TP53\nMEEPQSDPSV\nEPP*\n>P2 x\nMCNTNMSVPTDGA\n"
PAIRS = [
    "a,b,label,split\nTP53,P2,1,train\nP2,P2,0,test\n",
    "MEEPQSDPSVEPP\tMCNTNMSVPTDGA\n",
    "protein1 protein2 experimental combined_score\n9606.P2 9606.P2 50 90\n",
    "Official Symbol Interactor A\tOfficial Symbol Interactor B\tExperimental System\t"
    "Experimental System Type\nTP53\tP2\tPCA\tphysical\n",
    'uniprotkb:P04637\tx:P2\t-\t-\t-\t-\tpsi-mi:"MI:0018"(y2h)\t-\t-\t-\t-\t"MI:0915"\n',
]
PIECES = [
    *(bytes([byte]) for byte in b"\n\n\n\t\t,,;; \"'#>|-.*019eA!@{\r\0\xff\xb5\x1f"),
    *(
        text.encode()
        for text in ("NA", "inf", "1e99", "9" * 12, "class", "gene", "Total", "\ufeff")
    ),
]


@st.composite
def damaged(draw, seeds, pieces=PIECES):
    data = draw(st.sampled_from(seeds))
    data = data.encode() if isinstance(data, str) else data
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 0, 1, 1, 2, 5, 15, 40]))
        data = data[:start] + draw(st.sampled_from([b"", *pieces])) + data[end:]
    return Upload("file", data)


def check_samples(samples):
    assert samples.values.shape == (len(set(samples.ids)), len(set(samples.genes)))
    assert samples.values.size
    assert not np.isinf(samples.values).any()
    for cells in samples.ids, samples.labels or samples.ids, *samples.annotations.values():
        assert len(cells) == len(samples.ids)
        assert all(isinstance(cell, str) for cell in cells)


@pytest.mark.parametrize("seed", MATRICES, ids=range(len(MATRICES)))
@given(data=st.data())
def test_damaged_matrices(seed, data):
    upload = data.draw(damaged([seed]))
    orientation = data.draw(st.sampled_from([None, "genes_in_rows", "genes_in_columns"]))
    with suppress(InputError):
        check_samples(read_samples(upload, ["g1", "g2"]))
    with suppress(InputError):
        check_samples(read_samples(upload, None, orientation=orientation))
    with suppress(InputError):
        check_samples(read_labelled(upload))
    with suppress(InputError):
        assert read_annotation(upload)


@given(damaged(MATRICES[:2]), damaged(LABELS))
def test_damaged_labels(matrix, labels):
    for upload in matrix, Upload("file", MATRIX.encode()):
        with suppress(InputError):
            check_samples(read_labelled(upload, labels))


@pytest.mark.parametrize("seed", PAIRS, ids=range(len(PAIRS)))
@given(data=st.data(), labelled=st.booleans(), on_invalid=st.sampled_from(["refuse", "skip"]))
def test_damaged_pairs_and_proteins(seed, data, labelled, on_invalid):
    listed = data.draw(damaged([seed]))
    for proteins in None, Upload("file", FASTA.encode()), data.draw(damaged([FASTA])):
        with suppress(InputError):
            pairs = read_pairs(listed, proteins, labelled=labelled, on_invalid=on_invalid)
            used = {*pairs.table["first"], *pairs.table["second"]}
            assert used == set(range(len(pairs.proteins.names))) != set()
            assert all(text.isalpha() and text.isupper() for text in pairs.proteins.sequences)


def workbook():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["gene", "s1"], ["g1", 1.5], ["g2", 1e-7 / 3]]):
            sheet.write_row(at, 0, row)
    return data.getvalue()


WORKBOOK = workbook()
XML = [b"<c>", b"</c>", b"<row>", b'r="', b"ZZZZ", b"999999", b"9" * 12, b'"', b"<", b"/", b"0"]


@given(damaged([WORKBOOK]))
def test_damaged_archives(upload):
    with suppress(InputError):
        check_samples(read_samples(upload, ["g1"]))


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"])
@given(data=st.data())
def test_damaged_sheets(part, data):
    source, packed = zipfile.ZipFile(io.BytesIO(WORKBOOK)), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            xml = source.read(name)
            target.writestr(name, data.draw(damaged([xml], XML)).data if name == part else xml)
    with suppress(InputError):
        check_samples(read_samples(Upload("file", packed.getvalue()), ["g1"]))
