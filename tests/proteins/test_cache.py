import numpy as np
import pytest

from rotome.proteins import cache as cache_module
from rotome.proteins.cache import FolderCache, cached_encodings
from rotome.proteins.profiles import Encoding


class CountingSource:
    release = "test"

    def __init__(self, fingerprint="one"):
        self.fingerprint = fingerprint
        self.batches = []

    def encode(self, sequences, progress):
        self.batches.append(list(sequences))
        for done, sequence in enumerate(sequences):
            progress(done / len(sequences))
            rng = np.random.default_rng(len(sequence))
            yield Encoding(rng.normal(size=(len(sequence), 20)), rng.normal(size=7), (sequence,))


def test_a_protein_is_encoded_once_and_reads_the_same_cold_and_warm(tmp_path):
    source, cache, sequences = CountingSource(), FolderCache(tmp_path), ["AA", "CCC", "AA"]
    cold, warm = (list(cached_encodings(source, sequences, cache)) for _ in range(2))
    assert source.batches == [["AA", "CCC"]]
    for sequence, one, other in zip(sequences, cold, warm, strict=True):
        assert one.notes == other.notes == (sequence,)
        assert np.array_equal(one.profile, other.profile)
        assert np.array_equal(one.embedding, other.embedding)


def test_another_fingerprint_shares_nothing(tmp_path):
    list(cached_encodings(CountingSource(), ["AA"], FolderCache(tmp_path)))
    other = CountingSource("two")
    list(cached_encodings(other, ["AA"], FolderCache(tmp_path)))
    assert other.batches == [["AA"]]


def test_long_lists_go_in_batches_with_rising_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "_BATCH_PROTEINS", 4)
    source, fractions, sequences = CountingSource(), [], ["A" * n for n in range(1, 11)]
    encodings = cached_encodings(source, sequences, FolderCache(tmp_path), fractions.append)
    assert [len(encoding.profile) for encoding in encodings] == list(range(1, 11))
    assert [len(batch) for batch in source.batches] == [4, 4, 2]
    assert np.diff(fractions).min() > -1e-12
    assert fractions[-1] == pytest.approx(1)


def test_a_cancelled_run_keeps_most_of_its_work(tmp_path):
    def cancel(fraction):
        if fraction > 0.7:
            raise InterruptedError

    source, sequences = CountingSource(), ["A" * n for n in range(1, 101)]
    with pytest.raises(InterruptedError):
        list(cached_encodings(source, sequences, FolderCache(tmp_path), cancel))
    list(cached_encodings(source, sequences, FolderCache(tmp_path)))
    assert source.batches[1] == sequences[64:]
