"""Ways to use a page in a real browser, as a person would."""

import csv

from playwright.sync_api import expect

from tests.web.school import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)

UNLABELLED = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea, button')]
    .filter(control => !(control.labels?.length || control.ariaLabel || control.matches('button:not(:empty)')))
    .map(control => control.outerHTML)"""


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def see(page, text):
    """And the page that shows it fits a phone, with a label on every control."""
    expect(page.get_by_text(text).first).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
    assert page.evaluate(UNLABELLED) == []


def downloaded(page, click, name):
    with page.expect_download() as download:
        click(page, name)
    return download.value.path()


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def lacks(page, text):
    expect(page.get_by_text(text)).to_have_count(0)


def unfold(page, heading):
    """Returns the panel."""
    panel = page.locator("details", has=page.locator("summary", has_text=heading)).last
    if panel.get_attribute("open") is None:
        panel.locator("summary").first.click()
    return panel


def send_twice(page, name):
    """A double click whose first request arrives, but whose first answer the browser never shows."""
    button = page.get_by_role("button", name=name, exact=True)
    button.evaluate(
        """button => fetch(button.form.getAttribute("action"),
            {method: "POST", body: new FormData(button.form, button)}).then(response => response.status)"""
    )
    button.click()
