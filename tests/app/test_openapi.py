import re
import subprocess
import sys
from pathlib import Path

import pytest


def test_every_example_of_the_docs_page_runs(site):
    document = site.client.get("/openapi.json").json()
    ran = set()
    for path, methods in document["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        for example in content.get("application/json", {}).get("examples", {}).values():
            site.succeeded(path, json=example["value"])
            ran.add(path)
    assert ran >= {"/predict", "/features", "/train", "/evaluate"}


def test_the_docs_page_loads_only_from_this_server(site):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', site.client.get("/docs").text)
    assert len(addresses) >= 2
    for address in addresses:
        assert re.match(r"/\w", address)
        assert site.client.get(address).status_code == 200


def test_generated_requests_find_no_500_and_no_reply_outside_the_schema(make_site, tmp_path):
    fuzzed = make_site(workers=1)
    if not fuzzed.postgres:
        pytest.skip("the routes are the same in both set-ups, and PostgreSQL is the stricter")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with fuzzed:
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{fuzzed.url}/openapi.json", "--seed=1", "--max-examples=20"),
                f"--checks={checks},response_schema_conformance",
                *("--phases=examples,fuzzing", "--suppress-health-check=all", "--no-color"),
            ],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
    assert run.returncode == 0, run.stdout[-6000:]
