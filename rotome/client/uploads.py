"""Paths, texts, Biopython records and data frames as the body of a request."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

from rotome.errors import InputError
from rotome.fields import FILE_FIELDS

_PAIR_KEYS = ("a", "b", "label", "split")
_SEQUENCE = re.compile(r"[A-Z]{10,}\*?")


class _File(NamedTuple):
    name: str
    content: bytes | IO[bytes]


def request_body(fields: Mapping[str, Any], files: ExitStack) -> dict[str, Any]:
    """Arguments for `httpx.request`: a form if there is a file, else JSON. `files` closes them."""
    values: dict[str, Any] = {}
    form: list[tuple[str, Any]] = []
    for name, given in fields.items():
        if given is None:
            continue
        try:
            values[name] = value = _value(name, given, fields, files)
            repeated = name in ("pssms", "recipes")
            form += [(name, item) for item in (value if repeated else [value])]
        except OSError as error:
            raise InputError(unusable(error, "read"), field=name) from None
    if not any(isinstance(item, _File) for _, item in form):
        return {"content": _json(values), "headers": {"Content-Type": "application/json"}}
    parts = [
        (name, item if isinstance(item, _File) else (None, _text(item))) for name, item in form
    ]
    return {"files": parts, "headers": {}}


def unusable(error: OSError, action: str, path: object = None) -> str:
    """Why a file could not be read or written, in one line."""
    return f"Cannot {action} {str(path or error.filename)[:200]}: {error.strerror}."


def _json(value: Any) -> str:
    def plain(other: Any) -> Any:
        if hasattr(other, "tolist"):  # NumPy's numbers
            return other.tolist()
        return dict(other) if isinstance(other, Mapping) else str(other)

    return json.dumps(value, default=plain)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _json(value)


def _value(name: str, given: Any, fields: Mapping[str, Any], files: ExitStack) -> Any:
    if name == "pssms":
        # Read at once, as there may be more of them than a process can hold open.
        found = (item for one in _listed(given) for item in _in_folder(one))
        return [_file(name, item) for item in found]
    if name == "recipes":
        return [_value("recipe", recipe, fields, files) for recipe in _listed(given)]
    if name in ("proteins", "targets") and (proteins := _proteins(name, given)) is not None:
        return proteins
    if _is_file(given) and (name in FILE_FIELDS or not isinstance(given, str)):
        return _file(name, given, files)
    if name == "samples" and not _is_frame(given):
        return list(given)
    if name not in (*FILE_FIELDS, "samples"):
        return given
    if name == "samples":
        raise InputError('Give a data frame as "expression", not as "samples".', field=name)
    if _is_frame(given):
        return _File(name, _csv(given, keep_numbering=name != "pairs").encode())
    if name == "pairs" and isinstance(given, Iterable):
        by_name = any(fields.get(other) is not None for other in ("proteins", "pssms"))
        return [_pair(pair, by_name) for pair in given]
    if name == "labels" and isinstance(given, Mapping):
        import polars as pl

        columns = {"sample": list(given), "class": list(given.values())}
        sheet = {n: [None if c is None else str(c) for c in cells] for n, cells in columns.items()}
        return _File(name, pl.DataFrame(sheet).write_csv().encode())
    raise InputError(
        f'"{name}" takes a path, a file or a data frame with names, not a {type(given).__name__}.',
        field=name,
    )


def _is_file(given: Any) -> bool:
    return isinstance(given, str | bytes | PathLike) or (
        not _is_frame(given) and hasattr(given, "read")
    )


def _is_frame(given: Any) -> bool:
    return hasattr(type(given), "dtypes")


def _is_record(given: Any) -> bool:
    return hasattr(type(given), "seq")


def _is_text(given: Any) -> bool:
    return isinstance(given, str) and "\n" in given


def _listed(given: Any) -> Iterable[Any]:
    return [given] if _is_file(given) or isinstance(given, Mapping) else given


def _in_folder(given: Any) -> list[Any]:
    if isinstance(given, str | PathLike) and not _is_text(given) and Path(given).is_dir():
        found = [path for path in sorted(Path(given).glob("[!.]*")) if path.is_file()]
        if not found:
            raise InputError(f"The folder {given} holds no files.", field="pssms")
        return found
    return [given]


def _file(name: str, given: Any, files: ExitStack | None = None) -> _File:
    """With `files`, a regular file is streamed. Anything else could not be read again to retry."""
    if hasattr(given, "read"):
        name, given = Path(str(getattr(given, "name", name))).name, given.read()
    elif not (isinstance(given, bytes) or _is_text(given)):
        path = Path(given).expanduser()
        if files and path.is_file():
            return _File(path.name, files.enter_context(path.open("rb")))
        name, given = path.name, path.read_bytes()
    return _File(name, given.encode() if isinstance(given, str) else given)


def _proteins(name: str, given: Any) -> _File | dict[str, str] | None:
    """None for a file."""
    if isinstance(given, str) and _SEQUENCE.fullmatch(given):
        given = [given]
    if _is_file(given):
        return None
    if isinstance(given, Mapping):
        return {str(key): str(v.seq if _is_record(v) else v) for key, v in given.items()}
    if _is_frame(given):
        return _File(name, _fasta_of_frame(name, given).encode())
    several = not _is_record(given) and not hasattr(given, "reverse_complement")  # a bare Seq
    return _File(name, "".join(map(_fasta, given if several else [given])).encode())


def _fasta(protein: Any) -> str:
    """A record keeps its description, which may hold a gene symbol. A sequence names itself."""
    if not _is_record(protein):
        sequence = "".join(str(protein).split())
        return f"{protein}\n" if sequence.startswith(">") else f">{sequence}\n{sequence}\n"
    name = str(protein.seq) if protein.id in (None, "", "<unknown id>") else protein.id
    words = protein.description.split()
    if words[:1] == [name]:
        del words[0]
    return f">{' '.join([name, *words])}\n{protein.seq}\n"


def _fasta_of_frame(name: str, frame: Any) -> str:
    """Names are in the first column or, if `sequence` is first, in the index."""
    if not hasattr(type(frame), "columns"):
        frame = frame.to_frame("sequence")
    columns = list(frame.columns)
    column = next((c for c in columns if str(c).lower() in ("sequence", "seq")), None)
    if column is None or (column == columns[0] and not hasattr(type(frame), "index")):
        raise InputError(
            f'A data frame of "{name}" needs a column of names, then one called "sequence".',
            field=name,
        )
    names = frame.index if column == columns[0] else frame[columns[0]]
    cells = zip(names, frame[column], strict=True)
    return "".join(f">{key}\n{text if isinstance(text, str) else ''}\n" for key, text in cells)


def _pair(pair: Any, by_name: bool) -> dict[str, Any]:
    if not isinstance(pair, Mapping):
        if isinstance(pair, str) or _is_record(pair) or not 2 <= len(pair) <= len(_PAIR_KEYS):
            raise InputError(
                '"pairs" is a list of (a, b) or (a, b, label), even for one pair.', field="pairs"
            )
        pair = dict(zip(_PAIR_KEYS, pair, strict=False))
    records = {side: pair[side] for side in "ab" if _is_record(pair.get(side))}
    return {**pair, **{side: r.id if by_name else _fasta(r) for side, r in records.items()}}


def _csv(frame: Any, *, keep_numbering: bool) -> str:
    """A pandas index is written when it holds ids, and not when it only counts the rows."""
    if hasattr(type(frame), "write_csv"):
        return frame.write_csv()
    is_series = frame.ndim == 1
    if is_series:
        frame = frame.to_frame("class" if frame.name is None else frame.name)
    index = frame.index
    if index.name is not None or index.dtype.kind not in "iu":
        return frame.to_csv(index=keep_numbering or index.nlevels > 1)
    # Unnamed numbers are ids, such as Entrez's, unless the first column can be.
    first = frame.iloc[:, :1]
    has_ids = not is_series and not first.duplicated().any() and first.to_numpy().dtype.kind != "f"
    return frame.to_csv(index=keep_numbering and not has_ids)
