import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from rotome.errors import NotFoundError
from rotome.evaluation.library import evaluate, train
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.page import html_report
from rotome.evaluation.plots import CAPTIONS, plot, plot_names
from tests.evaluation.simulated import QUICK, QUICK_PAIRS, network, run, samples

HOSTILE = "<script>$\\bad{$--\x01"


@pytest.fixture(scope="module")
def data():
    labelled = samples(names=(HOSTILE, "$x^$"))
    labelled.genes = [HOSTILE + gene for gene in labelled.genes]
    recipes = [{"name": "_" + HOSTILE}, "tree"]
    return json.loads(json.dumps(evaluate(labelled, recipe=QUICK, recipes=recipes, repeats=1).data))


def test_the_page_holds_every_plot_loads_nothing_and_keeps_text_as_text(data):
    page = BeautifulSoup(html_report(data), "html.parser")
    assert [image["src"][:19] for image in page("img")] == ["data:image/svg+xml;"] * len(CAPTIONS)
    assert not page(["script", "link", "a"])
    assert data["report"]["verdict"] in page.text
    assert "<script>$\\bad{$" in page.h1.text


def test_plots_are_valid_pictures_when_drawn_at_once(data):
    with ThreadPoolExecutor(3) as threads:
        pictures = list(threads.map(lambda _: plot(data, "confusion", "png"), range(3)))
    assert pictures[0].startswith(b"\x89PNG") and len(set(pictures)) == 1
    assert not ElementTree.fromstring(plot(data, "genes", "svg")).findall(".//{*}script")


def test_a_plot_that_the_study_lacks_is_not_found():
    pairs = run(network(), EvaluateOptions(recipe=QUICK_PAIRS, repeats=1)).data
    assert b"label counting" in plot(pairs, "roc")
    with pytest.raises(NotFoundError, match="Choose from roc"):
        plot(pairs, "genes")


def test_a_test_set_of_one_class_has_a_page_without_curves():
    lone = evaluate(samples((6,), seed=1), model=train(samples(), recipe=QUICK).model).data
    assert plot_names(lone) == ["calibration", "confusion"]
    assert "too few samples" in html_report(lone)


def test_training_needs_neither_matplotlib_nor_scikit_learn():
    code = (
        "import sys, rotome.evaluation.library, rotome.evaluation.page;"
        "print({'matplotlib', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
