"""What the page asks of the server, without a browser."""

from tests.app import made_up

THROUGH_A_PROXY = {"X-Forwarded-For": "127.0.0.1"}


def test_the_page_needs_no_key_and_may_load_only_its_own_files(site):
    assert site.client.get("/models", headers=THROUGH_A_PROXY).status_code == 401
    for path in ("/", "/page/main.js", "/page/examples/pairs.tsv"):
        response = site.client.get(path, headers=THROUGH_A_PROXY)
        policy = response.headers["content-security-policy"]
        assert response.status_code == 200
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_no_file_outside_the_page_is_served(site):
    for name in ("%2e%2e/routes.py", "examples/%2e%2e/pyproject.toml", "forms", "%00"):
        assert site.client.get(f"/page/{name}").status_code == 404


def test_next_pages_keep_the_order_that_was_asked_for(site):
    job = site.succeeded("/screen", json={"proteins": made_up.proteins(10)})
    path, found = f"/jobs/{job['id']}/result", []
    address = f"{path}?sort=-b&limit=7"
    while address:
        page = site.client.get(address).json()
        found, address = found + page["items"], page["next"]
    assert found == sorted(job["result"]["items"], key=lambda hit: hit["b"], reverse=True)

    for query in ("sort=notes", "sort=b&format=csv"):
        problem = site.client.get(f"{path}?{query}").json()
        assert (problem["status"], problem["field"]) == (422, "sort")
