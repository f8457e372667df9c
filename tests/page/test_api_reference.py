"""The examples on /docs run from that page."""

import json

import pytest

from tests.app.made_up import EXAMPLES


def operation(page, path):
    page.goto("/docs")
    block = page.locator(f".opblock-post:has([data-path='{path}'])")
    block.locator(".opblock-summary-control").click()
    return block


def execute(page, block, path):
    with page.expect_response(lambda response: response.url.endswith(path)) as answer:
        block.get_by_role("button", name="Execute").click()
    job = answer.value.json()
    assert (answer.value.status, job["status"]) == (200, "succeeded"), json.dumps(job)
    block.locator(".live-responses-table").get_by_text(job["id"]).first.wait_for()
    return job["result"]


@pytest.mark.parametrize("path", ["/predict", "/screen", "/features", "/train", "/evaluate"])
def test_every_json_example_runs(page, path):
    block = operation(page, path)
    examples = block.locator(".opblock-section-request-body .examples-select select")
    examples.wait_for()
    for title in examples.locator("option").all_text_contents():
        examples.select_option(label=title)
        result = execute(page, block, path)
        assert result.get("items") or result["metrics"], title


def test_files_are_uploaded_as_a_form(page):
    block = operation(page, "/predict")
    block.get_by_label("Request content type").select_option("multipart/form-data")
    for name, file in (("proteins", "proteins.fasta"), ("pairs", "pairs.tsv")):
        block.locator(f"[data-property-name={name}] [type=file]").set_input_files(EXAMPLES / file)
    first = execute(page, block, "/predict")["items"][0]
    assert (first["a"], first["b"]) == ("TP53", "MDM2")
