import re

import pytest
from playwright.sync_api import expect

from tests.app import made_up
from tests.page import using
from tests.page.using import box, button


def test_a_long_job_shows_its_progress_and_can_be_cancelled_and_deleted(page, site):
    text = made_up.fasta(made_up.proteins(3000, length=500, seed=9))
    page.goto("/#/screen")
    page.get_by_label("All against all").check()
    using.choose_file(page, "Proteins", ("many.fasta", text))
    button(page, "Screen").click()
    expect(page.locator(".pace")).to_have_text(re.compile(r"\d+% done, about .+ left"))
    job = page.url.rpartition("/")[2]
    button(page, "Cancel the job").click()
    expect(page.get_by_text("This job was cancelled")).to_be_visible()
    assert site.job(job)["status"] == "cancelled"

    button(page, "Change the input").click()
    expect(using.field(page, "proteins")).to_contain_text("many.fasta")

    page.get_by_role("link", name="Jobs").click()
    row = page.locator(f"tr:has([href$='{job}'])")
    expect(row).to_contain_text("Cancelled")
    assert using.fits_a_phone(page)
    button(row, "Delete").click()
    expect(row).to_have_count(0)
    page.go_back()
    page.go_back()
    expect(page.get_by_role("alert")).to_have_text(site.job(job)["detail"])


def test_the_list_follows_a_job_and_pages_back_to_older_ones(page, site):
    oldest = site.succeeded("/predict", json=made_up.one_pair())["id"]
    for _ in range(25):
        site.succeeded("/predict", json=made_up.one_pair())
    slow = site.submit("/predict", json=made_up.long_job(seed=3, count=2000))
    page.goto("/#/jobs")
    expect(page.locator("tbody tr")).to_have_count(25)
    site.client.post(f"/jobs/{slow}/cancel").raise_for_status()
    expect(page.locator("tbody tr").first).to_contain_text("Cancelled")
    button(page, "Show older jobs").click()
    expect(page.locator(f"[href$='{oldest}']")).to_be_visible()


def test_a_job_is_followed_through_a_loss_of_the_connection(page, site):
    job = site.submit("/predict", json=made_up.long_job(seed=4, count=2000))
    page.goto(f"/#/jobs/{job}")
    page.get_by_role("progressbar").wait_for()
    page.context.set_offline(True)
    expect(page.locator(".pace")).to_contain_text("The server did not answer")
    site.client.post(f"/jobs/{job}/cancel").raise_for_status()
    page.context.set_offline(False)
    expect(page.get_by_text("This job was cancelled")).to_be_visible()


def test_the_estimate_follows_the_recent_pace(page):
    page.goto("/")
    estimates = page.evaluate(
        """async () => {
            const left = (await import("/page/jobs/status.js")).estimator();
            const at = (second) => (second <= 100 ? second / 200 : 0.5 + (second - 100) / 2000);
            return Array.from({ length: 401 }, (_, second) => left(at(second), second));
        }"""
    )
    assert estimates[:3] == [None] * 3
    assert (estimates[50], estimates[400]) == pytest.approx((150, 700))


def test_a_model_is_exported_imported_and_deleted(page, site):
    page.goto("/#/models")
    with page.expect_download() as download:
        button(page.get_by_role("article", name="leukemia", exact=True), "Export").click()
    assert download.value.suggested_filename == "leukemia.safetensors"
    assert using.fits_a_phone(page)

    using.choose_file(page, "Model file", download.value.path())
    box(page, "Name to give it").fill("leukemia")
    button(page, "Import").click()
    expect(using.field(page, "name").get_by_role("alert")).to_be_visible()
    box(page, "Name to give it").fill("copy")
    button(page, "Import").click()
    copy = page.get_by_role("article", name="copy", exact=True)
    expect(copy).to_contain_text("Yours")
    button(copy, "Delete").click()
    expect(copy).to_have_count(0)
    assert site.client.get("/models/copy").status_code == 404
