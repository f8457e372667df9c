"""What counts as a protein sequence, and how a pasted one is cleaned."""

import re

from rotome.errors import InputError
from rotome.formats.upload import quoted

MIN_LENGTH = 10
MAX_LENGTH = 100_000

_POSITIONS = re.compile(r"(?<!\S)[0-9]+(?!\S)|^[0-9]+", re.MULTILINE)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\xad\x1a"))
_NUCLEOTIDE_SHARE = 0.9


def split_header(text: str) -> tuple[str, str]:
    """The FASTA header that a pasted sequence may start with, and the rest."""
    found = re.match(r"[\s\ufeff]*>([^\r\n]*)", text)
    return (found[1].strip(), text[found.end() :]) if found else ("", text)


def clean(text: str) -> tuple[str, list[str]]:
    """The sequence in capitals, and a note for each change that could matter.

    Spaces, position numbers and a final `*` go silently, and gaps with a note. The ambiguous
    residues B, J, O, U, X and Z stay. An error's message follows the record's name.
    """
    if len(text) > 10 * MAX_LENGTH:
        raise InputError(f"has over {MAX_LENGTH:,} residues, which is the limit")
    sequence, notes = text.replace("\n", "").rstrip("*"), list[str]()
    if not sequence.encode(errors="replace").isalpha():
        sequence, notes = _residues(text)
    sequence = sequence.upper()
    if len(sequence) < MIN_LENGTH:
        raise _too_short(text)
    if len(sequence) > MAX_LENGTH:
        raise InputError(f"has {len(sequence):,} residues, and the limit is {MAX_LENGTH:,}")
    if _is_nucleotides(sequence):
        raise InputError("is made of nucleotides (DNA or RNA): translate it to a protein first")
    return sequence, notes


def _residues(text: str) -> tuple[str, list[str]]:
    written = "".join(_POSITIONS.sub("", text.translate(_INVISIBLE).replace("\r", "\n")).split())
    ungapped = written.replace("-", "").replace(".", "")
    sequence = ungapped.rstrip("*")
    if wrong := re.search("[^A-Za-z]", sequence):
        if wrong[0] == ">":
            raise InputError('holds a second header (">"): give each sequence its own record')
        if wrong[0] != "*" and len(sequence) < 2 * MIN_LENGTH and re.search(r"\d|_", sequence):
            raise _too_short(text)
        what = 'a stop ("*")' if wrong[0] == "*" else f"{quoted(wrong[0])}, which is no residue,"
        raise InputError(f"has {what} at position {wrong.start() + 1}: correct the sequence")
    gaps = len(written) - len(ungapped)
    return sequence, [f"Removed {gaps:,} alignment gap{'s' * (gaps > 1)}."] if gaps else []


def _too_short(text: str) -> InputError:
    shown = " ".join(text.split())
    problem = f"has {quoted(shown)} where a sequence belongs" if shown else "has no sequence"
    return InputError(
        f"{problem}: a protein needs at least {MIN_LENGTH} residues, and names are not looked up"
    )


def _is_nucleotides(sequence: str) -> bool:
    """Nearly all A, C, G, T, U or N, and varied: repeats of two residues are real proteins."""
    others = len(sequence.encode().translate(None, b"ACGTUN"))
    if others > (1 - _NUCLEOTIDE_SHARE) * len(sequence):
        return False
    bases = sum(base in sequence for base in "ACG") + ("T" in sequence or "U" in sequence)
    return bases >= (4 if others else 3)
