"""Users' own PSSMs and alignments, in place of a search."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from rotome.errors import InputError, listing
from rotome.formats import archive
from rotome.formats.a3m import read_alignment
from rotome.formats.pssm import is_pssm, read_pssms
from rotome.formats.upload import Upload, blame, quoted
from rotome.proteins.alignment_profile import alignment_profile
from rotome.proteins.identifiers import Directory, first_word
from rotome.proteins.inputs import read_proteins
from rotome.proteins.pairs import Proteins
from rotome.proteins.profiles import RESIDUES, Encoding
from rotome.proteins.substitution import NO_HOMOLOGUE

FROM_ALIGNMENT = "The PSSM was computed from the uploaded alignment."

_SUFFIXES = re.compile(
    r"(?:\.(?:pssm|a[23]m|ascii|asn_matrix|mat|fasta|fa|faa|txt|out|gz)){1,4}$", re.IGNORECASE
)
_PLACEHOLDER = re.compile(r"(?:query|seq|sequence|target)?[_-]?\d*", re.IGNORECASE)
_RARE_AS_X = str.maketrans("BJOUZ", "XXXXX")  # PSI-BLAST's versions differ in which they keep.


@dataclass(frozen=True)
class _Supplied:
    file: str
    name: str
    """The file's name without folder and suffixes."""
    query_id: str
    sequence: str
    encoding: Encoding
    whole: bool = True


def read_profiles(
    uploads: Sequence[Upload], proteins: Proteins | None = None
) -> tuple[Proteins, list[Encoding]]:
    """The proteins and an encoding for each, from PSSM and A3M files or archives of them.

    Given `proteins`, each must have a profile of exactly its sequence, whatever the file is called;
    other profiles are not used. Without, the files' own sequences and names are the proteins.
    """
    with blame("pssms"):
        supplied = [profile for upload in uploads for profile in _profiles(upload)]
        if not supplied:
            names = listing([upload.name for upload in uploads]) or "the request"
            raise InputError(f"No PSSM and no .a3m file is in {names}.")
        if proteins is None:
            return _own_proteins(supplied)
        return proteins, _matched(supplied, proteins)


def _profiles(upload: Upload) -> Iterator[_Supplied]:
    members = archive.members(upload)
    for file in [upload] if members is None else members:
        suffix = file.name.lower().removesuffix(".gz").rpartition(".")[2]
        if suffix == "pssm" or is_pssm(file):
            yield from _matrices(file)
        elif suffix in ("a3m", "a2m") or (members is None and b">" in file.unpacked()[:4096]):
            yield _alignment(file)
        elif members is None:
            yield from _matrices(file)


def _stem(file: Upload) -> str:
    base = re.split(r"[/\\]", file.name)[-1][:1000]
    return _SUFFIXES.sub("", base) or base


def _matrices(file: Upload) -> Iterator[_Supplied]:
    matrices = read_pssms(file)
    for number, pssm in enumerate(matrices, start=1):
        name = f"{_stem(file)}_{number}" if len(matrices) > 1 else _stem(file)
        encoding = Encoding(pssm.columns(RESIDUES))
        yield _Supplied(file.name, name, "", pssm.sequence, encoding, pssm.closed)


def _alignment(file: Upload) -> _Supplied:
    alignment = read_alignment(file)
    alone = (alignment.rows == alignment.rows[0]).all()
    notes = (NO_HOMOLOGUE if alone else FROM_ALIGNMENT,)
    query_id = first_word(alignment.header)
    if _PLACEHOLDER.fullmatch(query_id):
        query_id = ""
    encoding = Encoding(alignment_profile(alignment), notes=notes)
    return _Supplied(file.name, _stem(file), query_id, alignment.query, encoding)


def _own_proteins(supplied: list[_Supplied]) -> tuple[Proteins, list[Encoding]]:
    uses = Counter(profile.query_id for profile in supplied)
    named: dict[str, _Supplied] = {}
    for profile in supplied:
        if not profile.whole:
            raise InputError(
                f'{profile.file} may be cut short: it lacks the closing "K Lambda" lines. Send the'
                ' whole file, or send its sequence in "proteins" so that it can be checked.'
            )
        name = (
            profile.query_id if profile.query_id and uses[profile.query_id] == 1 else profile.name
        )
        if not _agree([named.setdefault(name, profile), profile]):
            raise InputError(
                f"{named[name].file} and {profile.file} are different profiles with one name,"
                f" {quoted(name)}. Rename or remove one."
            )
    try:
        proteins = read_proteins({name: profile.sequence for name, profile in named.items()})
    except InputError as error:
        cause = error.detail.partition(" To go on")[0].replace("proteins: protein", "The profile")
        raise InputError(cause) from None
    proteins.headers = {name: profile.name for name, profile in named.items()}
    return proteins, [named[name].encoding for name in proteins.names]


def _matched(supplied: list[_Supplied], proteins: Proteins) -> list[Encoding]:
    directory = Directory(proteins)
    by_sequence, by_name = defaultdict(list), defaultdict(list)
    for profile in supplied:
        by_sequence[profile.sequence.translate(_RARE_AS_X)].append(profile)
        for name in directory.find(profile.name) or directory.find(profile.query_id):
            by_name[name].append(profile)
    unanimous = {sequence: _agree(profiles) for sequence, profiles in by_sequence.items()}
    encodings, problems = [], []
    for name, sequence in zip(proteins.names, proteins.sequences, strict=True):
        key = sequence.translate(_RARE_AS_X)
        namesakes = by_name[name] or (supplied if len(supplied) == len(proteins.names) == 1 else [])
        own = [profile for profile in namesakes if profile.sequence.translate(_RARE_AS_X) == key]
        fitting = own or by_sequence.get(key)
        if not fitting:
            problems.append(_mismatch(name, sequence, namesakes))
        elif _agree(own) if own else unanimous[key]:
            encodings.append(fitting[0].encoding)
        else:
            files = listing([profile.file for profile in fitting[:5]])
            problems.append(f"Protein {quoted(name)} has different profiles in {files}: keep one.")
    if problems:
        raise InputError(listing(problems, 10, " "))
    return encodings


def _agree(profiles: list[_Supplied]) -> bool:
    first = profiles[0]
    return all(
        other.sequence == first.sequence
        and np.array_equal(other.encoding.profile, first.encoding.profile)
        for other in profiles[1:]
    )


def _mismatch(name: str, sequence: str, namesakes: list[_Supplied]) -> str:
    if not namesakes:
        return f"No uploaded profile has the sequence of protein {quoted(name)}: add its file."
    file, other = namesakes[0].file, namesakes[0].sequence
    both = zip(sequence.translate(_RARE_AS_X), other.translate(_RARE_AS_X), strict=False)
    common = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], both))
    if common == len(other):
        return (
            f"{file} is cut short: it covers {len(other):,} of the {len(sequence):,} residues of"
            f" protein {quoted(name)}. Send the whole file."
        )
    return (
        f"{file} is for another sequence than protein {quoted(name)}: they differ from position"
        f" {common + 1:,}. Send the profile of this very sequence."
    )
