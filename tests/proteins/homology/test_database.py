import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from app.commands.database import commands
from rotome.errors import ConflictError, InputError
from rotome.proteins import homology
from rotome.proteins.homology import database, uniprot
from tests.proteins.homology import families
from tests.proteins.homology.families import ANCESTORS, needs_programs

REFORMATTED = "".join(
    f">sp|Q{number}|OTHER_NAME\r\n{sequence[:60].lower()}\r\n{sequence[60:]}*\r\n\r\n"
    for number, sequence in enumerate(families.SEQUENCES)
)
PACKED = gzip.compress(REFORMATTED.encode())


class Mirror(BaseHTTPRequestHandler):
    """UniProt's folder. The server's `most` cuts each reply short."""

    def do_GET(self):
        server, status = self.server, 200
        if self.path == "/complete/RELEASE.metalink":
            body = sent = server.metalink.encode()
        elif self.path == "/complete/uniprot_sprot.fasta.gz":
            start = int(self.headers["Range"][6:-1]) if server.resumes else 0
            server.starts.append(start)
            status, body = 206 if server.resumes else 200, server.content[start:]
            sent = body[: server.most]
        else:
            return self.send_error(404)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(sent)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(no_database, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.content, server.most, server.resumes, server.starts = PACKED, None, True, []
        server.url = f"http://127.0.0.1:{server.server_port}/complete/"
        server.metalink = f"""<metalink xmlns="http://www.metalinker.org/" version="3.0">
            <version>2031_04</version><files>
            <file name="README"><size>5</size>
              <verification><hash type="md5">{"0" * 32}</hash></verification></file>
            <file name="uniprot_sprot.fasta.gz"><size>{len(PACKED)}</size><verification>
              <hash type="md5">{hashlib.md5(PACKED).hexdigest()}</hash></verification></file>
            </files></metalink>"""
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def download(mirror):
    return uniprot.download(uniprot.current_release(mirror.url))


def test_a_broken_download_continues_where_it_stopped(mirror):
    mirror.most = 1000
    with pytest.raises(uniprot.DownloadError, match=r"stopped at 4,000 of .* again"):
        download(mirror)
    mirror.most = None
    assert download(mirror).read_bytes() == PACKED
    assert mirror.starts == [0, 1000, 2000, 3000, 4000]


def test_a_server_that_cannot_resume_sends_the_file_anew(mirror):
    mirror.most, mirror.resumes = 1000, False
    with pytest.raises(uniprot.DownloadError):
        download(mirror)
    mirror.most = None
    assert download(mirror).read_bytes() == PACKED


@pytest.mark.parametrize("content", [PACKED[:-1] + b"?", PACKED * 2], ids=["altered", "longer"])
def test_a_download_with_the_wrong_checksum_is_discarded(mirror, content):
    mirror.content = content
    with pytest.raises(uniprot.DownloadError, match="checksum"):
        download(mirror)
    mirror.content = PACKED
    assert download(mirror).read_bytes() == PACKED


def test_a_folder_that_is_not_uniprots_is_named(mirror):
    with pytest.raises(uniprot.DownloadError, match=r"elsewhere/RELEASE\.metalink .*404"):
        uniprot.current_release(mirror.url + "elsewhere")
    mirror.metalink = "<html/>"
    with pytest.raises(uniprot.DownloadError, match="does not give the release"):
        uniprot.current_release(mirror.url)


@needs_programs
def test_fetch_installs_a_release_once_and_build_replaces_it_under_a_running_search(
    built, mirror, no_database, tmp_path
):
    def rotome_database(*words):
        return CliRunner().invoke(commands, words, catch_exceptions=False).stdout

    assert "Swiss-Prot 2031_04 is ready: 272" in rotome_database("fetch", "--url", mirror.url)
    assert "already installed" in rotome_database("fetch", "--url", mirror.url)
    assert mirror.starts == [0]
    assert not list(no_database.rglob("*.gz"))
    in_use = homology.open_source("search")
    on_another_host = database.Database(built / "search" / "current").manifest
    assert in_use.fingerprint == in_use.fingerprint_with(on_another_host)

    unused = no_database / "search" / "database-unused"
    unused.mkdir()
    (tmp_path / "mine.fasta").write_text(f">only\n{ANCESTORS[0]}\n")
    rotome_database("build", str(tmp_path / "mine.fasta"))
    assert homology.status("search").release == "mine.fasta"
    assert homology.status("search").fingerprint != in_use.fingerprint
    assert not unused.exists()
    assert not next(in_use.encode(ANCESTORS[1:2])).notes
    assert next(homology.open_source("search").encode(ANCESTORS[1:2])).notes


@needs_programs
def test_an_interrupted_build_leaves_the_old_database_usable(small_database, tmp_path):
    def interrupt_the_indexing(fraction):
        if fraction >= 0.25 and families.programs_in(small_database):
            raise KeyboardInterrupt

    before = homology.status("search"), sorted(small_database.rglob("*"))
    (tmp_path / "new.fasta").write_text(f">only\n{ANCESTORS[0]}\n")
    with pytest.raises(KeyboardInterrupt):
        database.build(tmp_path / "new.fasta", progress=interrupt_the_indexing)
    assert (homology.status("search"), sorted(small_database.rglob("*"))) == before
    assert not next(homology.open_source("psiblast").encode(ANCESTORS[1:2])).notes


@needs_programs
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no sequence"),
        (b"a\tb\nP1\tP2\n", "holds no sequence"),
        (b">gene\nACGTTGCANNACGT\n", "nucleotides"),
        (b">good\nMKVLAAGIW\n>bad one\nMKV?LAAG\n", 'record 2 .*"bad one".* not residues'),
        (b">chromosome\n" + b"ACGT" * 20_000, "80,000 letters"),
        (PACKED[:500], "cut short"),
    ],
    ids=["empty", "table", "dna", "symbol", "long", "truncated"],
)
def test_a_file_that_is_not_protein_fasta_is_refused(no_database, tmp_path, content, cause):
    (tmp_path / "db.fasta").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        database.build(tmp_path / "db.fasta")
    assert database.installed() is None


@needs_programs
def test_two_builds_do_not_run_at_once(no_database, tmp_path):
    with database.exclusively("build"), pytest.raises(ConflictError, match="Another"):
        database.build(tmp_path / "db.fasta")
