"""Seeded inputs for the API's tests."""

import random
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def proteins(count, length=60, seed=0):
    chance = random.Random(seed)
    return {
        f"P{n}": "".join(chance.choices("ARNDCQEGHILKMFPSTWYV", k=length)) for n in range(count)
    }


def pairs(names, count, seed=0):
    chance, names = random.Random(seed), list(names)
    return [dict(zip("ab", chance.sample(names, 2), strict=True)) for _ in range(count)]


def fasta(sequences):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())


def pair_list(listed):
    return "".join(f"{pair['a']}\t{pair['b']}\n" for pair in listed)


def one_pair(seed=0):
    return {"pairs": [dict(zip("ab", proteins(2, seed=seed).values(), strict=True))]}


def long_job(seed, count=60):
    """Several parts of uncached proteins: some seconds of work."""
    sequences = proteins(count, 500, seed)
    return {"proteins": sequences, "pairs": pairs(sequences, 5 * count)}


def expression_table(n_samples=24, n_genes=40, seed=0):
    """CSV of two classes, which the first five genes tell apart."""
    chance = random.Random(seed)
    lines = [",".join(["sample", "class", *(f"g{gene}" for gene in range(n_genes))])]
    for row in range(n_samples):
        means = (5 + gene % 7 + 3 * (gene < 5) * (row % 2) for gene in range(n_genes))
        values = (f"{chance.gauss(mean, 0.5):.3f}" for mean in means)
        lines.append(",".join([f"s{row}", ("normal", "tumor")[row % 2], *values]))
    return "\n".join(lines)
