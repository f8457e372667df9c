"""What a user does on the page, and sees there."""

import re
from pathlib import Path

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def field(page, name):
    """The field that is in use for one of the API's."""
    return page.locator(f"[data-field~='{name}']:visible")


def choose_file(page, label, file):
    """`file` is a path, or a name and a text."""
    if isinstance(file, tuple):
        file = {"name": file[0], "mimeType": "text/plain", "buffer": file[1].encode()}
    with page.expect_file_chooser() as chooser:
        button(page, f"Choose file: {label}").click()
    chooser.value.set_files(file)


def drop(page, name, **texts):
    """Drops files, given as their texts by their names."""
    transfer = page.evaluate_handle(
        """(texts) => {
            const transfer = new DataTransfer();
            for (const name in texts) transfer.items.add(new File([texts[name]], name));
            return transfer;
        }""",
        texts,
    )
    field(page, name).locator(".source").dispatch_event("drop", {"dataTransfer": transfer})


def load_example(page):
    button(page, "Load an example").click()
    expect(page.locator(".example [role=status], .example .error").last).not_to_be_empty()
    assert not page.locator(".example .error").all_inner_texts()


def finished(page):
    """Waits for the job's result, and gives the job's id."""
    page.locator("main table, main .error:not(:empty)").first.wait_for()
    assert not page.locator("main .error:not(:empty)").all_inner_texts()
    return page.url.rpartition("/")[2]


def run(page, verb):
    button(page, verb).click()
    return finished(page)


def rows(page):
    """The cells of the last table, which is the result's."""
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator("table").last.locator("tbody tr").evaluate_all(cells)


def saved(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return Path(download.value.path()).read_bytes()


def plots_drawn(page):
    expect(page.locator(".plots .waiting")).to_have_count(0)
    wide = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth > 100)))"
    return sum(page.locator(".plots img").evaluate_all(wide))


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    overflow = page.evaluate("document.documentElement.scrollWidth") - 360
    page.set_viewport_size({"width": 1280, "height": 800})
    return overflow <= 0


def containing(text):
    return re.compile(re.escape(text))
