import contextlib
import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotome.errors import InputError, TooLargeError
from rotome.formats import archive
from rotome.formats.upload import Upload

FILES = {"set/a.pssm": b"one", "__MACOSX/set/._a.pssm": b"\0", "../b.gz": gzip.compress(b"two")}
KINDS = ["zip", "tar", "gz", "bz2", "xz"]


def packed(files, kind, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", compression) as zipped:
            zipped.mkdir("set")
            for name, data in files.items():
                zipped.writestr(name, data)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as tar:
            link = tarfile.TarInfo("link.pssm")
            link.type, link.linkname = tarfile.SYMTYPE, "set/a.pssm"
            tar.addfile(link)
            for name, data in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(data)
                tar.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def contents(data):
    return {file.name: file.data for file in archive.members(Upload("x", data)) or ()}


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_gives_its_plain_files_only(kind):
    assert contents(packed(FILES, kind)) == {"x/set/a.pssm": b"one", "x/../b.gz": b"two"}


def test_another_file_is_no_archive():
    assert archive.members(Upload("x", gzip.compress(b">q\nMKV\n"))) is None


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_cut_short_is_refused(kind):
    data = packed(FILES, kind)
    with pytest.raises(InputError, match="cut short"):
        contents(data[: 1536 if kind == "tar" else len(data) // 2])


@given(st.sampled_from(KINDS), st.integers(0, 3000), st.integers(0, 255))
def test_a_damaged_archive_is_read_or_refused_and_never_crashes(kind, position, byte):
    data = bytearray(packed(FILES, kind))
    data[position % len(data)] = byte
    with contextlib.suppress(InputError):
        assert len(contents(bytes(data))) <= len(FILES) + 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("content", [bytes(60_000), gzip.compress(bytes(60_000))], ids=["", "gz"])
def test_the_limit_counts_all_members_together(monkeypatch, kind, content):
    monkeypatch.setattr(archive, "unpacking_limit", lambda _: 100_000)
    assert len(contents(packed({"a": content}, kind))) == 1
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        contents(packed({"a": content, "b": content}, kind))


def test_too_many_members_and_rare_compression_are_refused(monkeypatch):
    with pytest.raises(InputError, match="zip it plainly"):
        contents(packed(FILES, "zip", zipfile.ZIP_BZIP2))
    monkeypatch.setattr(archive, "MAX_MEMBERS", 2)
    with pytest.raises(TooLargeError, match="over 2 files"):
        contents(packed(FILES, "tar"))
