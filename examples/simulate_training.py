"""Writes the simulated files that the tutorials train on: python examples/simulate_training.py"""

import random
from itertools import combinations
from pathlib import Path

FOLDER = Path(__file__).parent
CLASSES = ("normal", "tumor")
N_GENES, N_MARKERS = 200, 12
RESIDUES = "ARNDCQEGHILKMFPSTWYV"


def gct(names: list[str], classes: list[int], chance: random.Random) -> str:
    """Log2 intensities. The first few genes are shifted in tumors, by turns up and down."""
    lines = ["#1.2", f"{N_GENES}\t{len(names)}", "\t".join(["Name", "Description", *names])]
    for gene in range(N_GENES):
        level = 5 + gene * 7 % 60 / 10
        shift = (-1) ** gene * 1.5 if gene < N_MARKERS else 0
        values = (f"{chance.gauss(level + shift * label, 0.6):.2f}" for label in classes)
        about = "simulated marker" if shift else "simulated noise"
        lines.append("\t".join([f"GENE{gene + 1}", about, *values]))
    return "\n".join(lines) + "\n"


def write_samples(chance: random.Random) -> None:
    classes = [0] * 20 + [1] * 20
    names = [f"simulated-{number + 1}" for number in range(len(classes))]
    (FOLDER / "simulated-train.gct").write_text(gct(names, classes, chance))
    labels = " ".join(map(str, classes))
    cls = f"{len(classes)} {len(CLASSES)} 1\n# {' '.join(CLASSES)}\n{labels}\n"
    (FOLDER / "simulated-train.cls").write_text(cls)
    classes = [0, 0, 1, 1]
    names = [f"simulated-{CLASSES[label]}-{at % 2 + 1}" for at, label in enumerate(classes)]
    (FOLDER / "simulated-new.gct").write_text(gct(names, classes, chance))


def write_pairs(chance: random.Random) -> None:
    """Three families of random sequences, in which only members of one family interact."""
    ancestors = [chance.choices(RESIDUES, k=50) for _ in range(3)]
    with (FOLDER / "simulated-proteins.fasta").open("w") as fasta:
        for number in range(60):
            ancestor = ancestors[number % 3]
            residues = (chance.choice(RESIDUES) if chance.random() < 0.3 else r for r in ancestor)
            print(f">sim{number + 1}", "".join(residues), sep="\n", file=fasta)
    with (FOLDER / "simulated-labelled-pairs.tsv").open("w") as table:
        print("a", "b", "label", sep="\t", file=table)
        for a, b in combinations(range(60), 2):
            interacts = a % 3 == b % 3
            if chance.random() < (0.5 if interacts else 0.25):
                print(f"sim{a + 1}", f"sim{b + 1}", int(interacts), sep="\t", file=table)


if __name__ == "__main__":
    write_samples(random.Random(0))
    write_pairs(random.Random(0))
