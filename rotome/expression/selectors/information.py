"""Mutual information between coded genes, counted on bit sets of samples."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.extending import intrinsic

from rotome.arrays import FloatArray, IntArray
from rotome.trees.compiled import kernel


def n_log_n(most: int) -> FloatArray:
    counts = np.arange(most + 1.0)
    return counts * np.log2(np.maximum(counts, 1))


class Levels(NamedTuple):
    """For each level of each gene, the samples that have it. The class labels come last."""

    members: IntArray
    """uint64 bit sets, shape (n_levels, n_words)."""
    sizes: IntArray
    starts: IntArray
    """Gene g owns levels starts[g] to starts[g + 1]."""
    entropies: FloatArray
    table: FloatArray

    @classmethod
    def of(cls, codes: IntArray, labels: IntArray) -> Self:
        """From codes of shape (n_genes, n_samples)."""
        n_levels = np.append(codes.max(axis=1), labels.max()).astype(np.int64) + 1
        starts = np.append(0, np.cumsum(n_levels))
        members = np.zeros((starts[-1], -(-len(labels) // 64) * 8), np.uint8)
        for owners, block in ((starts[:-2], codes), (starts[-2:-1], labels[None])):
            highest = block.max(axis=1)
            for level in range(int(highest.max(initial=0)) + 1):
                genes = np.flatnonzero(highest >= level)
                bits = np.packbits(block[genes] == level, axis=1)
                members[owners[genes] + level, : bits.shape[1]] = bits
        words = members.view(np.uint64)
        sizes = np.bitwise_count(words).sum(axis=1, dtype=np.int64)
        table = n_log_n(len(labels))
        entropies = (table[-1] - np.add.reduceat(table[sizes], starts[:-1])) / len(labels)
        return cls(words, sizes, starts, entropies, table)

    @property
    def n_genes(self) -> int:
        """Also the index of the class labels."""
        return len(self.entropies) - 1

    def information(self, gene: int, others: IntArray) -> FloatArray:
        """I(gene; other) in bits, rounded so that equal tables give equal results."""
        return _information_with(self, gene, others).round(12)

    def uncertainty(self, gene: int, others: IntArray) -> FloatArray:
        """Symmetrical uncertainty, 2 I(a; b) / (H(a) + H(b))."""
        entropies = self.entropies[gene] + self.entropies[others]
        return (2 * _information_with(self, gene, others) / entropies).round(12)


def _count_bits(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_popcount: Any = intrinsic(_count_bits)


@kernel
def write_information(levels: Levels, gene: int, others: IntArray, out: FloatArray) -> None:
    """Writes I(gene; other) in bits for each of the others."""
    members, sizes, starts, entropies, table = levels
    n_samples = len(table) - 1
    for place, other in enumerate(others):
        terms = 0.0
        for a in range(starts[gene], starts[gene + 1]):
            rest = sizes[a]
            for b in range(starts[other], starts[other + 1] - 1):
                both = np.uint64(0)
                for word in range(members.shape[1]):
                    both += _popcount(members[np.uint64(a), word] & members[np.uint64(b), word])
                terms += table[both]
                rest -= np.int64(both)
            terms += table[np.uint64(rest)]
        joint = (table[n_samples] - terms) / n_samples
        out[place] = max(0.0, entropies[gene] + entropies[other] - joint)


def _information_with(levels: Levels, gene: int, others: IntArray) -> FloatArray:
    out = np.empty(len(others))
    write_information(levels, int(gene), others, out)
    return out
