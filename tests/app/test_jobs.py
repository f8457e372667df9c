from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.app import made_up
from tests.sites import eventually


def test_jobs_are_listed_newest_first_in_pages(site):
    ids = [site.submit("/predict", json=made_up.one_pair()) for _ in range(3)]
    first = site.client.get("/jobs?limit=2").json()
    second = site.client.get(first["next"]).json()
    assert [job["id"] for job in first["items"] + second["items"][:1]] == ids[::-1]


def test_a_long_job_shows_progress_and_can_be_cancelled(site):
    job_id = site.submit("/predict", json=made_up.long_job(seed=10, count=600))
    eventually(lambda: site.job(job_id)["progress"] > 0)
    assert (
        site.client.get(f"/jobs/{job_id}", headers={"Prefer": "wait=0.1"}).json()["status"]
        == "running"
    )
    assert site.client.get(f"/jobs/{job_id}/result").status_code == 409

    assert site.result("/predict", json=made_up.one_pair(seed=11))["total"] == 1
    assert site.job(job_id)["status"] == "running", "a one-pair job passes a long one"

    assert site.client.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    # Long jobs take turns, so only the parts that the two workers held may end during another.
    logged = site.logs().count(job_id)
    site.succeeded("/predict", json=made_up.long_job(seed=1010, count=120))
    assert site.logs().count(job_id) <= logged + 2
    assert site.job(job_id)["status"] == "cancelled"
    assert "cancelled" in site.client.get(f"/jobs/{job_id}/result").json()["detail"]


def test_a_finished_job_cannot_be_cancelled_but_can_be_deleted(site):
    job_id = site.succeeded("/predict", json=made_up.one_pair())["id"]
    assert "succeeded" in site.refused(f"/jobs/{job_id}/cancel", 409)
    assert site.client.delete(f"/jobs/{job_id}").status_code == 204
    for address in (f"/jobs/{job_id}", f"/jobs/{job_id}/result"):
        assert site.client.get(address).status_code == 404


@pytest.mark.parametrize("address", ["/jobs/x", "/jobs/%00", "/jobs/x/plots/roc", "/nothing"])
def test_what_does_not_exist_is_a_404_problem(site, address):
    response = site.client.get(address)
    assert (response.status_code, response.json()["status"]) == (404, 404)


def test_a_retry_with_the_same_key_gets_the_same_job(site):
    proteins = made_up.proteins(2)
    request = {
        "files": {"proteins": made_up.fasta(proteins), "pairs": "P0\tP1"},
        "headers": {"Idempotency-Key": "retry"},
    }
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _: site.submit("/predict", **request), range(8)))
    assert ids == {site.succeeded("/predict", **request)["id"]}
    request["files"]["pairs"] = "P1\tP0"
    assert "another request" in site.refused("/predict", **request)


def test_metrics_count_steps_and_cache_hits(site):
    def value(name, **labels):
        families = text_string_to_metric_families(site.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return next((s.value for s in samples if (s.name, s.labels) == (name, labels)), None)

    before = value("rotome_feature_cache_total", level="vector", result="hit")
    for _ in range(2):
        site.result("/predict", json=made_up.one_pair(seed=12))
    eventually(
        lambda: value("rotome_feature_cache_total", level="vector", result="hit") >= before + 2
    )
    eventually(lambda: value("rotome_step_seconds_sum", step="pairs.project_and_score"))
    assert value("rotome_queue_depth") == 0


def test_the_upkeep_of_the_queue_and_the_cache_meets_no_error(site):
    site.succeeded("/predict", json=made_up.one_pair())
    assert "upkeep raised" not in site.logs()


def test_logs_name_the_job_but_hold_no_sequence(site):
    request = made_up.one_pair(seed=13)
    job_id = site.succeeded("/predict", json=request)["id"]
    site.refused("/predict", json={"pairs": [{"a": request["pairs"][0]["a"], "b": "x"}]})
    assert job_id in site.logs()
    assert request["pairs"][0]["a"][:12] not in site.logs()
