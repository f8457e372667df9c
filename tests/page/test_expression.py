from playwright.sync_api import expect

from tests.app.made_up import EXAMPLES
from tests.page import using
from tests.page.using import box, button


def test_the_example_samples_show_their_probabilities_and_driving_genes(page, site):
    page.goto("/#/classify")
    using.load_example(page)
    job = using.run(page, "Classify")
    items = site.client.get(f"/jobs/{job}/result").json()["items"]
    assert [row[:2] for row in using.rows(page)] == [[i["sample"], i["label"]] for i in items]

    by_aml = page.get_by_role("columnheader", name="AML").last
    by_aml.get_by_role("button").click()
    expect(by_aml).to_have_attribute("aria-sort", "descending")
    best = max(items, key=lambda item: item["probabilities"]["AML"])
    detail = page.get_by_role("region", name="The chosen sample")
    expect(detail.get_by_role("heading", level=2)).to_have_text(best["sample"])
    expect(detail.locator("dd").first).to_have_text(f"{best['probabilities']['AML']:.1%}")
    expect(detail.locator("tbody tr")).to_contain_text([gene["gene"] for gene in best["genes"]])
    assert using.fits_a_phone(page)


def test_with_a_key_a_model_is_trained_on_a_gct_read_about_and_used_on_new_samples(page, site):
    key = site.command("keys", "create", "someone").stdout.strip()
    # Behind a proxy, every call to the API needs a key.
    page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
    page.goto("/#/train")
    page.get_by_label("Your key").fill("mistyped")
    button(page, "Save").click()
    expect(page.locator("#key-error")).to_have_text("This key is unknown or revoked.")
    page.get_by_label("Your key").fill(key)
    button(page, "Save").click()

    using.choose_file(page, "Expression table", EXAMPLES / "simulated-train.gct")
    using.choose_file(page, "Classes", EXAMPLES / "simulated-train.cls")
    box(page, "Name of the model").fill("mine")
    command = page.locator("pre").text_content()
    assert "$ROTOME_API_KEY" in command and key not in command
    job = using.run(page, "Train")

    page.reload()
    report = site.client.get(f"/jobs/{job}/result", headers={"X-API-Key": key}).json()
    expect(page.locator(".verdict")).to_have_text(report["verdict"])
    assert using.rows(page)[0][2].startswith(f"{report['metrics']['accuracy']:.3f}")
    assert using.plots_drawn(page) == len(report["plots"]) > 3
    assert b"<svg" in using.saved(page, "Download the roc plot as SVG")
    assert using.fits_a_phone(page)

    page.locator("main").get_by_role("link", name="Classify samples").click()
    expect(page.locator("[name=model][value=mine]")).to_be_checked()
    using.choose_file(page, "Expression table", EXAMPLES / "simulated-new.gct")
    using.run(page, "Classify")
    _, *lines = using.saved(page, "Download TSV").decode().splitlines()
    assert [row[:2] for row in using.rows(page)] == [line.split("\t")[:2] for line in lines]
    assert {row[1] for row in using.rows(page)} == set(report["classes"])


def test_methods_are_compared_on_the_same_folds(page):
    page.goto("/#/evaluate")
    using.load_example(page)
    page.get_by_role("checkbox", name="One decision tree").check()
    page.locator(".beside").get_by_text("How to test").click()
    box(page, "Repeats").fill("1")
    using.run(page, "Evaluate")
    methods = page.get_by_role("region", name="Methods").get_by_role("rowheader")
    expect(methods).to_have_text(["default", "tree"])
    assert using.fits_a_phone(page)


def test_a_stored_model_is_tested_on_labelled_samples(page):
    names = (EXAMPLES / "simulated-samples.csv").read_text().splitlines()[0].split(",")[1:]
    sheet = "sample,class\n" + "".join(f"{name},{name.split('-')[1]}\n" for name in names)
    page.goto("/#/evaluate")
    using.choose_file(page, "Expression table", EXAMPLES / "simulated-samples.csv")
    using.choose_file(page, "Classes", ("classes.csv", sheet))
    page.get_by_label("A stored model").check()
    page.locator("[name=model][value=leukemia]").check()
    using.run(page, "Evaluate")
    expect(page.get_by_text("Protocol: a stored model")).to_be_visible()
