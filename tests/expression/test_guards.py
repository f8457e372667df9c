from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

from rotome.errors import InputError
from rotome.expression.model import ExpressionModel
from tests.expression.simulation import (
    probabilities,
    quick,
    simulate,
    with_genes,
    with_rows,
    with_values,
)

TRAINING, NEW = simulate(), simulate(12, seed=1)


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request):
    return ExpressionModel.fit(quick(request.param), TRAINING)


@pytest.fixture(scope="module")
def default():
    return ExpressionModel.fit(quick(), TRAINING)


def test_genuine_samples_are_labelled_without_a_note(model):
    result = model.predict(simulate(300, seed=2))
    assert result["label"].null_count() == 0 and result["notes"].list.len().sum() == 0


@pytest.mark.parametrize("n_samples", [1, 12])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.log2(NEW.values), "log2"),
        (zscore(NEW.values), "z-scores"),
        (zscore(NEW.values, axis=1), "z-scores"),
        (NEW.values * 1000, "other units"),
        (NEW.values * 1e33, "other units"),
        (NEW.values * 0, "other units"),
        (simulate(12, platform=1).values, "another platform"),
    ],
)
def test_another_scale_or_platform_is_refused_with_the_cause(model, values, cause, n_samples):
    with pytest.raises(InputError, match=rf"file\.csv is not the kind.*{cause}"):
        model.admit(with_rows(with_values(NEW, values), range(n_samples)))


def test_raw_values_are_refused_by_a_model_of_logs():
    fitted = ExpressionModel.fit(quick(), with_values(TRAINING, np.log2(TRAINING.values)))
    with pytest.raises(InputError, match="not logged"):
        fitted.predict(NEW)


def test_logs_are_refused_by_a_model_of_counts():
    fitted, new = ExpressionModel.fit(quick(), simulate(counts=True)), simulate(counts=True, seed=1)
    with pytest.raises(InputError, match="log2"):
        fitted.predict(with_values(new, np.log2(new.values + 1)))


def test_a_shift_that_z_scores_cannot_bear_is_refused():
    logs, new = (with_values(samples, np.log2(samples.values)) for samples in (TRAINING, NEW))
    with pytest.raises(InputError, match="far outside"):
        ExpressionModel.fit(quick("paper"), logs).predict(with_values(new, new.values * 1.6))


@pytest.mark.parametrize("odd", [np.log2(NEW.values[3]), np.nan, 5])
def test_one_odd_sample_gets_a_note_and_the_rest_are_scored(model, odd):
    values = NEW.values.copy()
    values[3] = odd
    result, clean = (model.predict(s, explain=1) for s in (with_values(NEW, values), NEW))
    sample, label, shares, notes, genes = result.row(3)
    assert (sample, label, shares, genes) == ("s3", None, None, None)
    assert notes[0].startswith("No label")
    assert result.drop_nulls().equals(clean.filter(clean["sample"] != "s3"))


def test_with_the_guards_off_a_doubt_is_a_note(default):
    result = default.predict(with_values(NEW, np.log2(NEW.values)), guards=False)
    assert result["label"].to_list() == NEW.labels
    assert all("log2" in notes[0] for notes in result["notes"])


def test_foreign_ids_are_refused_with_some_from_each_side(model):
    foreign = replace(NEW, genes=[f"probe{gene}" for gene in range(999)] + ["2-Sep"])
    with pytest.raises(InputError, match=f"has 0 of.*{model.selected_genes[0]}.*probe0"):
        model.admit(foreign, guards=False)


def test_a_few_missing_genes_are_imputed_with_a_note(default):
    result = default.predict(with_genes(NEW, np.delete(np.arange(1000), [0, 25])))
    assert all("2 of the model's 500 genes" in n[0] and "Gene25" in n[0] for n in result["notes"])
    np.testing.assert_allclose(probabilities(result), probabilities(default.predict(NEW)), atol=0.1)


@pytest.mark.parametrize(
    "samples", [with_genes(NEW, range(600)), with_values(NEW, NEW.values * np.nan)]
)
def test_too_many_missing_genes_are_refused(default, samples):
    with pytest.raises(InputError, match="genes that the model"):
        default.admit(samples)


def test_a_file_of_just_the_required_genes_is_still_guarded(model):
    new = with_genes(NEW, model.features.reference)
    assert model.predict(new).equals(model.predict(NEW))
    with pytest.raises(InputError, match="log2"):
        model.admit(with_values(new, np.log2(new.values)))
