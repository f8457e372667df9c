import gzip
import sys

import httpx
import psutil
import pytest

from tests.app import made_up

TABLE = {"expression": made_up.expression_table()}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.2"}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
    ],
)
def test_without_a_key_only_this_machine_and_its_own_pages_get_in(site, headers, status):
    assert site.client.get("/jobs", headers=headers).status_code == status


@pytest.fixture(scope="module")
def keyed(make_site):
    limits = {"max_upload_bytes": 20_000_000, "max_unfinished_jobs": 2, "requests_per_minute": 200}
    site = make_site(workers=1, **limits)
    site.server.command += ["--host", "0.0.0.0"]
    with site:
        yield site


def new_key(site, owner):
    return {"Authorization": f"Bearer {site.command('keys', 'create', owner).stdout.strip()}"}


@pytest.fixture(scope="module")
def lab(keyed):
    return new_key(keyed, "lab")


def test_on_any_other_address_every_route_but_the_probes_needs_a_key(keyed):
    for path, methods in keyed.client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            response = keyed.client.request(method, path.format(job_id="a", name="human"))
            assert response.status_code == (200 if path in ("/health", "/ready") else 401), path


def test_jobs_models_and_idempotency_keys_belong_to_their_owner(keyed, lab):
    other, retry = new_key(keyed, "other"), {"Idempotency-Key": "same"}
    job = keyed.succeeded("/train", data={"name": "ours"}, files=TABLE, headers=lab | retry)
    for method, path in [
        ("GET", f"/jobs/{job['id']}"),
        ("GET", f"/jobs/{job['id']}/result"),
        ("GET", f"/jobs/{job['id']}/plots/roc"),
        ("POST", f"/jobs/{job['id']}/cancel"),
        ("DELETE", f"/jobs/{job['id']}"),
        ("GET", "/models/ours"),
        ("GET", "/models/ours/file"),
        ("DELETE", "/models/ours"),
    ]:
        assert keyed.client.request(method, path, headers=other).status_code == 404
    assert keyed.client.get("/jobs", headers=other).json()["items"] == []
    assert "ours" not in keyed.client.get("/models", headers=other).text.split('"')
    keyed.refused("/predict", 404, data={"model": "ours"}, files=TABLE, headers=other)
    again = keyed.succeeded("/train", data={"name": "ours"}, files=TABLE, headers=other | retry)
    assert again["id"] != job["id"]


def test_a_key_is_stored_hashed_never_logged_and_can_be_revoked(keyed):
    from rotome.store import tables

    headers = new_key(keyed, "leaver")
    secret = headers["Authorization"][-30:]
    assert keyed.client.get("/jobs", headers=headers).status_code == 200
    listed = keyed.command("keys", "list").stdout
    assert secret not in listed + keyed.logs() + str(
        keyed.database().rows(tables.api_keys.select())
    )
    (key_id,) = (line.split("\t")[0] for line in listed.splitlines() if "\tleaver\t" in line)
    assert keyed.command("keys", "revoke", key_id).returncode == 0
    assert keyed.client.get("/jobs", headers=headers).status_code == 401


def test_too_many_requests_or_unfinished_jobs_get_429(keyed):
    hasty = new_key(keyed, "hasty")
    ids = [
        keyed.submit("/predict", json=made_up.long_job(seed, 300), headers=hasty) for seed in (1, 2)
    ]
    assert "unfinished" in keyed.refused("/predict", 429, json=made_up.one_pair(), headers=hasty)
    for job_id in ids:
        keyed.client.delete(f"/jobs/{job_id}", headers=hasty)
    responses = (keyed.client.get("/jobs", headers=hasty) for _ in range(401))
    assert next(r for r in responses if r.status_code == 429).headers["retry-after"]


@pytest.mark.skipif(sys.platform != "linux", reason="capping another process needs Linux")
def test_input_past_a_limit_is_refused_under_a_memory_cap(keyed, lab):
    keyed.succeeded("/predict", json=made_up.one_pair(), headers=lab)
    server = psutil.Process(keyed.server.process.pid)
    cap = server.memory_info().data + 1024**3
    server.rlimit(psutil.RLIMIT_DATA, (cap, cap))
    sequence = made_up.proteins(1)["P0"]

    endless = (b" " * 1_000_000 for _ in range(25))
    packed = gzip.compress(b"A" * 2**26) * 40
    for path, sent, status in [
        ("/predict", {"content": b" " * 20_000_001}, 413),
        ("/predict", {"content": endless}, 413),
        ("/predict", {"content": b"[" + b"," * 10_000_001}, 413),
        ("/predict", {"content": b'{"a":' * 1_000_000}, 422),
        ("/predict", {"files": {"proteins": packed, "pairs": "a\tb"}}, 413),
        ("/predict", {"json": {"pairs": [{"a": sequence * 20_000, "b": sequence}]}}, 422),
        ("/evaluate", {"json": TABLE | {"recipe": {"classifier": {"n_estimators": 10**9}}}}, 422),
    ]:
        try:
            keyed.refused(path, status, headers=lab, **sent)
        except httpx.WriteError:  # The server may close on a body that it has already refused.
            assert status == 413
    assert keyed.client.get("/ready").status_code == 200
