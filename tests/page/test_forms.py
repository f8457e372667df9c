import json
import subprocess

import pytest
from playwright.sync_api import expect

from rotome.evaluation.candidates import candidates
from rotome.evaluation.options import PAIR_PROTOCOLS, SAMPLE_PROTOCOLS, StudyOptions
from tests.app import made_up
from tests.page import using
from tests.page.using import box, button, field

FORMS = {"pairs": "Predict", "screen": "Screen", "classify": "Predict"}
FORMS |= {"train": "Train", "evaluate": "Evaluate"}


def test_a_refusal_appears_beside_its_field_and_goes_when_that_is_edited(page):
    page.goto("/#/screen")
    button(page, "Screen").click()
    expect(field(page, "targets")).to_contain_text("Paste some text or choose a file.")
    expect(box(page, "Baits")).to_be_focused()

    box(page, "Baits").fill(made_up.fasta(made_up.proteins(1)))
    box(page, "Candidates").fill(">gene\n" + "ATGGCC" * 20)
    button(page, "Screen").click()
    expect(box(page, "Candidates")).to_have_accessible_description(
        using.containing("translate it to a protein")
    )
    expect(box(page, "Candidates")).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(1)

    box(page, "Candidates").fill(made_up.fasta(made_up.proteins(2, seed=5)))
    expect(page.get_by_role("alert")).to_have_count(0)


def test_of_two_sequences_the_faulty_one_gets_the_refusal(page):
    good = made_up.proteins(1)["P0"]
    page.goto("/")
    for faulty, a, b in (("_a", "atggcc " * 9, good), ("_b", good, ">sp|P1|X a name\nMKV")):
        box(page, "Protein A").fill(a)
        box(page, "Protein B").fill(b)
        button(page, "Score").click()
        expect(field(page, faulty).get_by_role("alert")).to_contain_text("Protein")
        expect(page.locator("[aria-invalid=true]")).to_have_count(1)


def test_a_refused_option_is_unfolded(page):
    page.goto("/#/screen")
    using.load_example(page)
    page.get_by_text("More options").click()
    box(page, "Best in all").fill("many")
    page.get_by_text("More options").click()
    button(page, "Screen").click()
    expect(field(page, "top").get_by_role("alert")).to_contain_text("integer")


def test_several_files_dropped_where_one_belongs_are_refused(page):
    page.goto("/#/train")
    using.drop(page, "expression", **{"a.gct": "", "a.cls": ""})
    expect(field(page, "expression").get_by_role("alert")).to_contain_text("one file")


def test_the_curl_command_gives_the_result_that_the_form_does(page, site, tmp_path):
    file = tmp_path / """it's "mine"; $HOME, too.fasta"""
    file.write_text(made_up.fasta(made_up.proteins(4)))
    page.goto("/#/screen")
    box(page, "Baits").fill(">5'-end;type=$x\n" + made_up.proteins(1, seed=2)["P0"])
    using.choose_file(page, "Candidates", file)
    page.get_by_text("More options").click()
    box(page, "Best in all").fill("3")
    page.get_by_text("The same request with curl").click()
    shell = ["bash", "-c", page.locator("pre").inner_text() + " --noproxy '*'"]
    answer = json.loads(subprocess.run(shell, cwd=tmp_path, capture_output=True, check=True).stdout)
    ours = site.client.get(f"/jobs/{using.run(page, 'Screen')}/result").json()
    assert len(ours["items"]) == 3 and answer["result"]["items"] == ours["items"]


def test_pairs_are_scored_and_sorted_with_the_keyboard_alone(page):
    def tab_to(target):
        target.wait_for()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    page.goto("/")
    tab_to(page.get_by_label("Two sequences", exact=True))
    page.keyboard.press("ArrowRight")
    tab_to(box(page, "Pairs"))
    page.keyboard.type("TP53,MDM2\nCDK2,CCNA2")
    tab_to(button(page, "Choose file: Proteins"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    chooser.value.set_files(made_up.EXAMPLES / "proteins.fasta")
    tab_to(button(page, "Score"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Prediction")).to_be_focused()
    tab_to(page.get_by_role("button", name="Protein A"))
    page.keyboard.press("Space")
    expect(page.get_by_role("heading", name="CDK2 and CCNA2")).to_be_visible()
    tab_to(button(page, "TP53"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="TP53 and MDM2")).to_be_visible()


def test_every_control_is_a_field_of_the_api_and_every_form_fits_a_phone(page, site):
    schemas = site.client.get("/openapi.json").json()["components"]["schemas"]
    for task, schema in FORMS.items():
        page.goto(f"/#/{task}")
        expect(page.locator("[aria-current=page]")).to_have_attribute("href", f"#/{task}")
        page.locator("form.task").wait_for()
        names = page.locator("form.task [name]").evaluate_all("all => all.map(one => one.name)")
        sent = {name for name in names if not name.startswith("_")}
        assert sent and sent <= schemas[f"{schema}Request"]["properties"].keys()
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        assert using.fits_a_phone(page), task

    # The last form offers the most choices.
    for kind, protocols in (("expression", SAMPLE_PROTOCOLS), ("pairs", PAIR_PROTOCOLS)):
        offered, recipes = (
            page.locator(f"[data-value={kind}] {part}").evaluate_all("all => all.map(o => o.value)")
            for part in ("[name=protocol] option", "[name=recipes]")
        )
        assert offered == ["", *protocols[1:]]
        assert [candidates(kind, StudyOptions(recipe=name))[0].name for name in recipes] == recipes


def test_only_ready_models_are_offered_each_with_its_organisms_and_its_figure(page, site):
    cards = [c for c in site.client.get("/models").json()["items"] if c["kind"] == "pairs"]
    page.goto("/")
    expect(page.locator(".model:visible")).to_have_count(sum(card["ready"] for card in cards))
    for card in cards:
        if card["ready"]:
            choice = page.locator(f".model:has([value='{card['name']}'])")
            for words in (card["description"], card["organisms"], "AUROC 0."):
                assert words in choice.text_content()
        else:
            assert card["name"] in page.get_by_text("Not ready on this server").text_content()
