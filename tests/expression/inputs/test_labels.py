import pytest

from rotome.errors import InputError
from rotome.expression.inputs import read_labelled
from rotome.formats.upload import Upload

DOWN = ",s1,s2,s3\ng1,1,5,3\ng2,4,2,6\n"
ACROSS = ",g1,g2\ns1,1,4\ns2,5,2\ns3,3,6\n"


def read(matrix, labels=None, **options):
    given = None if labels is None else Upload("labels.txt", labels.encode())
    return read_labelled(Upload("data.csv", matrix.encode()), given, **options)


@pytest.mark.parametrize("matrix", [DOWN, ACROSS], ids=["down", "across"])
@pytest.mark.parametrize(
    "labels",
    [
        "sample,class\ns3,A\ns1,B\ns2,A\n",
        "s3\tA\ns1\tB\ns2\tA\n",
        "s9 B\nS3 A\nS1 B\nS2 A\n",
        "Samples of 2024\n\nCLASS;batch;Name\nA;1;s3\nB;1;s1\nA;2;s2\nA;2;s2\n",
        "id,disease\ns1,B\ns2,A\ns3,A\n",
        "who,what\ns1,B\ns2,A\ns3,A\n",
        '"batch" "condition"\n"s1" 1 "B"\n"s2" 1 "A"\n"s3" 2 "A"\n',
        "3 2 1\n# B A\n0 1 1\n",
        "3 2 1\n#B A\nB A A \n\n",
        "3\t2\t1\r\n#\tB\tA\r\nx\ty\ty\r\n",
        "3 2 1\n# B A\n1 2 2\n",
        "3 2 1\nB A A\n",
    ],
)
def test_labels_decide_the_orientation_and_join_by_name_or_order(matrix, labels):
    samples = read(matrix, labels)
    assert (samples.ids, samples.labels) == (["s1", "s2", "s3"], ["B", "A", "A"])
    assert samples.values.tolist() == [[1, 4], [5, 2], [3, 6]]


@pytest.mark.parametrize("line", ["1 0 0", "A B B"])
def test_a_cls_number_or_name_means_its_class_whichever_comes_first(line):
    samples = read(DOWN, f"3 2 1\n# B A\n{line}\n")
    assert samples.labels == ["A", "B", "B"]
    assert "GSEA" in samples.notes[0]


@pytest.mark.parametrize(
    ("matrix", "label"),
    [
        (DOWN + "class,1,0,0\n", None),
        (DOWN.replace("\n", "\nLabel,1,0,0\n", 1), None),
        ("class,1,0,0\n" + DOWN, None),
        (DOWN + "relapsed,1,0,0\n", "Relapsed"),
        ("g1,g2,CLASS\n1,4,1\n5,2,0\n3,6,0\n", None),
        ("class,g1,g2\n1,1,4\n0,5,2\n0,3,6\n", None),
        ("id,class,g1,g2,died\ns1,0,1,4,1\ns2,1,5,2,0\ns3,1,3,6,0\n", "died"),
    ],
)
def test_a_label_in_the_matrix_is_never_a_gene(matrix, label):
    samples = read(matrix, label=label)
    assert (samples.genes, samples.labels) == (["g1", "g2"], ["1", "0", "0"])
    assert samples.values.tolist() == [[1, 4], [5, 2], [3, 6]]


def test_a_sheets_other_columns_become_annotations():
    samples = read(DOWN, "sample,Split,patient,state\ns2,test,7,A\ns1,train,7,B\ns3,train,8,A\n")
    assert samples.labels == ["B", "A", "A"]
    assert samples.annotations == {"split": ["train", "test", "train"], "patient": ["7", "7", "8"]}


def test_samples_named_by_numbers_join_on_the_sample_column_not_the_row_numbers():
    samples = read("gene,1,2,3\ng,5,6,9\n", '"","sample","class"\n1,3,x\n2,1,y\n3,2,y\n')
    assert samples.labels == ["y", "y", "x"]


def test_a_sheet_may_name_samples_without_the_path_of_their_reads():
    matrix = DOWN.replace("s1", "/maps/s1.sorted.bam").replace("s2", "s2Aligned.out.bam")
    assert read(matrix, "s1,B\ns2,A\ns3,A\n").labels == ["B", "A", "A"]


def test_a_class_is_spelled_one_way_and_samples_with_none_are_left_out():
    samples = read("id,class,split,g\na,tumour,x,5\nb,NA,y,2\nc,Tumour.,z,3\nd,tumour,x,9\n")
    assert (samples.ids, samples.labels) == (["a", "c", "d"], ["tumour"] * 3)
    assert samples.values.tolist() == [[5], [3], [9]]
    assert samples.annotations["split"] == ["x", "z", "x"]
    assert len(samples.notes) == 2


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("s1,B\ns2,A\n", 'no row for sample "s3"'),
        ("x1,B\nx2,A\nx3,A\n", "no row for sample"),
        ("s1,B\ns2,A\ns3,A\ns1,A\n", '"s1" two classes'),
        ("sample,dose,time\ns1,1,2\ns2,1,2\ns3,2,2\n", 'Set label to one of "dose", "time"'),
        ("sample,batch\ns1,1\ns2,1\ns3,2\n", 'no column or row named "class"'),
        ("sample,class,dose\ns1,,1\ns2,,1\ns3,,2\n", "No sample of data.csv has a class"),
        ("B\nA\nA\n", "needs two columns"),
        ("4 2 1\n# B A\n0 1 1 1\n", "has 4 labels, but data.csv has . samples"),
        ("3 2 1\n# B A\n0 1\n", "states 3 samples, but 2 labels"),
        ("3 2 1\n# B A\n0 1 2\n", "states 2 classes"),
        ("#numeric\n#dose\n1 2 3\n", "continuous"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(DOWN, labels)
    assert error.value.field == "labels"


def test_when_the_labels_fit_both_ways_the_orientation_is_asked_for():
    square, labels = ",a,b\nx,1,2\ny,3,4\n", "2 2 1\n# A B\n0 1\n"
    with pytest.raises(InputError, match="Set orientation"):
        read(square, labels)
    assert read(square, labels, orientation="genes_in_columns").ids == ["x", "y"]
    assert read(square, labels, genes=["x", "y"]).ids == ["a", "b"]


def test_a_matrix_with_no_labels_says_what_could_serve():
    with pytest.raises(InputError, match=r'named "class". Set label to one of.*"disease"'):
        read("sample,disease,g1\ns1,A,1\ns2,B,2\n")


def test_the_two_files_swapped_are_refused():
    with pytest.raises(InputError, match="swapped"):
        read("3 2 1\n# B A\n0 1 1\n", DOWN)
