from itertools import combinations

import pytest
from playwright.sync_api import expect

from rotome.formats.pssm import write_pssm
from rotome.proteins.substitution import substitution_rows
from tests.app import made_up
from tests.page import using
from tests.page.using import box, button

SIDES = (("x", "width"), ("y", "height"))


def test_the_example_pair_is_scored_and_its_address_survives_a_reload(page, site):
    page.goto("/")
    expect(page.locator("[name=model][value=human]")).to_be_checked()
    using.load_example(page)
    job = using.run(page, "Score")
    (pair,) = site.client.get(f"/jobs/{job}/result").json()["items"]
    page.reload()
    using.finished(page)
    assert using.rows(page)[0][:3] == ["HBA_HUMAN", "HBB_HUMAN", f"{pair['probability']:.3f}"]
    call = "Predicted to interact" if pair["interacts"] else "Not enough evidence of an interaction"
    expect(page.locator(".call")).to_have_text(call)
    expect(page.get_by_role("img", name="among those of known pairs")).to_be_visible()
    assert using.fits_a_phone(page)


def test_one_bait_is_ranked_against_200_candidates_and_the_table_saved(page, site):
    candidates = made_up.proteins(200, length=30)
    page.goto("/#/screen")
    box(page, "Baits").fill(made_up.proteins(1, seed=1)["P0"])
    using.drop(page, "targets", **{"candidates.fasta": made_up.fasta(candidates)})
    job = using.run(page, "Screen")
    result = site.client.get(f"/jobs/{job}/result").json()
    ranked = [hit["b"] for hit in result["items"]]
    expect(page.get_by_text(result["verdict"])).to_be_visible()
    assert [row[1] for row in using.rows(page)] == ranked[:25]

    button(page, "Next").click()
    expect(page.get_by_text("26 to 50 of 200")).to_be_visible()
    assert [row[1] for row in using.rows(page)] == ranked[25:50]

    by_name = page.get_by_role("columnheader", name="Protein B")
    for order in ("ascending", "descending"):
        by_name.get_by_role("button").click()
        expect(by_name).to_have_attribute("aria-sort", order)
        names = sorted(candidates, reverse=order == "descending")
        assert [row[1] for row in using.rows(page)] == names[:25]

    lines = using.saved(page, "Download CSV").decode().splitlines()
    assert [line.split(",")[1] for line in lines[1:]] == ranked

    expect(page.locator(".network line")).to_have_count(25)
    assert set(page.locator(".network text").all_text_contents()) == {"bait", *ranked[:25]}
    boxes = [node.bounding_box() for node in page.locator(".network rect").all()]
    for a, b in combinations(boxes, 2):
        gaps = (max(p[at] - q[at] - q[size] for p, q in ((a, b), (b, a))) for at, size in SIDES)
        assert max(gaps) > 0, "two labels overlap"
    assert using.fits_a_phone(page)


def test_a_trained_pair_model_draws_each_score_against_its_held_out_pairs(page, site):
    page.goto("/#/train")
    page.get_by_label("Protein pairs").check()
    using.load_example(page)
    page.get_by_text("Method and testing").click()
    box(page, "Repeats").fill("1")
    using.run(page, "Train")
    page.locator("main").get_by_role("link", name="Score pairs").click()
    page.get_by_label("A list of pairs").check()
    using.choose_file(page, "Pairs", made_up.EXAMPLES / "pairs.tsv")
    using.choose_file(page, "Proteins", made_up.EXAMPLES / "proteins.fasta")
    job = using.run(page, "Score")
    assert site.job(job)["model"] == "simulated-pairs"

    last = site.client.get(f"/jobs/{job}/result").json()["items"][-1]
    button(page, last["a"]).last.click()
    expect(page.get_by_role("heading", name=f"{last['a']} and {last['b']}")).to_be_visible()
    expect(page.get_by_role("img", name=f"{last['probability']:.3f}")).to_be_visible()
    marker, axis = (
        page.locator(f".chart .{part}").evaluate("e => [e.getBBox().x, e.getBBox().width]")
        for part in ("marker", "axis")
    )
    assert (marker[0] - axis[0]) / axis[1] == pytest.approx(last["probability"], abs=0.002)
    known = site.client.get("/models/simulated-pairs").json()["evaluation"]["score_distribution"]
    assert sum(known["interacting"][25:]) > sum(known["non_interacting"][25:])


def test_own_profiles_are_scored_on_a_server_with_no_database(page, site):
    page.goto("/")
    page.get_by_label("A list of pairs").check()
    box(page, "Pairs").fill("P0\tP1")
    page.get_by_text("More options").click()
    proteins = made_up.proteins(2).items()
    using.drop(
        page, "pssms", **{f"{n}.pssm": write_pssm(s, substitution_rows(s)) for n, s in proteins}
    )
    page.get_by_text("Models for your own profiles").click()
    page.locator("[name=model][value=yeast]").check()
    assert site.job(using.run(page, "Score"))["model"] == "yeast"


def test_names_that_look_like_markup_stay_text(page):
    names = ["<img/src=x>", "<b>bold</b>", "a&amp;b"]
    sequences = dict(zip(names, made_up.proteins(3).values(), strict=True))
    page.goto("/#/screen")
    page.get_by_label("All against all").check()
    box(page, "Proteins").fill(made_up.fasta(sequences) + ">short\nMKV\n")
    page.get_by_text("More options").click()
    page.get_by_label("Skip records").check()
    using.run(page, "Screen")
    assert {name for row in using.rows(page) for name in row[:2]} == set(names)
    expect(page.locator(".network text")).to_have_count(3)
    expect(page.locator("main img, main b")).to_have_count(0)
    expect(page.get_by_text("Skipped 1 record")).to_be_visible()


def test_a_features_job_made_elsewhere_shows_its_heat_map(page, site):
    job = site.succeeded("/features", json={"proteins": made_up.proteins(2)})
    page.goto(f"/#/jobs/{job['id']}")
    button(page, "P1").click()
    expect(page.get_by_alt_text("The profile of P1")).to_be_visible()
