"""The real command, in a real browser."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from techpulse_curation_tests.browser import browser_page
from techpulse_curation_tests.browsing.conftest import SCRIPT
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.servers import free_port, running
from techpulse_curation_tests.shell import Shell

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@contextmanager
def browsing(shell, folder):
    """It fails on any complaint of the browser's, such as one about the content security policy."""
    port, complaints = free_port(), []
    command = shell.command("browse", "--port", port)
    with running(command, port, cwd=folder, stderr=subprocess.DEVNULL) as server, browser_page() as page:
        for event in ("console", "pageerror", "dialog"):
            page.on(event, complaints.append)
        page.on("request", lambda sent: sent.url.startswith(f"http://127.0.0.1:{port}/") or complaints.append(sent))
        yield page, f"http://127.0.0.1:{port}"
        server.terminate()
        assert (server.wait(30), complaints) == (0, [])


def test_from_a_count_to_a_document_to_its_rule_by_keyboard(mixed, tmp_path):
    with browsing(mixed, tmp_path) as (page, url):
        page.goto(url)
        page.locator(".stages li", has_text="filtered").get_by_role("link", name="3", exact=True).click()
        page.get_by_label("Sort by").select_option("words")
        page.get_by_role("button", name="Apply").click()
        page.wait_for_url(f"{url}/documents?crawl=a&asset=filtered&outcome=dropped&sort=words")
        with page.expect_download() as download:
            page.get_by_role("link", name="JSON Lines").click()
        assert len(download.value.path().read_text().splitlines()) == 3
        for key in ("j", "j", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".reason").first).to_contain_text("words is 30, and must be at least 50")

        page.get_by_role("link", name="filtered.min_words").click()
        page.get_by_label("At least").fill("25")
        expect(page.locator("#newly-kept")).to_have_text("2")
        page.get_by_label("Move the lower threshold").press("Home")
        expect(page.locator("#newly-kept")).to_have_text("3")
        page.reload()
        expect(page.locator(".terminal")).to_contain_text("filtered.min_words=0")


def test_labels_are_given_by_keyboard_and_outlast_a_reload(mixed, tmp_path):
    with browsing(mixed, tmp_path) as (page, url):
        page.goto(f"{url}/label")
        for key in ("y", "n", "ArrowRight", "y", "ArrowLeft", "n"):
            with page.expect_navigation():
                page.keyboard.press(key)
        here = page.url
        page.reload()
        expect(page.get_by_role("status")).to_contain_text("3 of")
        assert page.url == here
        page.keyboard.press("/")
        page.keyboard.type("any lentils")
        expect(page.get_by_role("searchbox")).to_have_value("any lentils")
    rows = map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines())
    assert [row["on_topic"] for row in rows] == ["yes", "no", "no"]


def test_every_page_fits_a_phone_in_both_themes_and_crawled_markup_stays_text(untidy, tmp_path):
    shell = curate(Shell(shutil.copytree(untidy.location, tmp_path / "store")), "a", filtered={"min_words": 5})
    stories = [f"/documents/{row['id']}" for row in shell.rows("ledger", "--asset", "raw")]
    others = [
        "/",
        "/crawls/a",
        "/crawls/a/filtered",
        "/documents",
        "/rule?signal=words&min=99",
        "/rule?signal=language",
    ]
    with browsing(shell, tmp_path) as (page, url):
        page.set_viewport_size({"width": 360, "height": 700})
        for address in (*others, "/compare", "/label", *reversed(stories)):
            page.goto(url + address)
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert (address, page.evaluate("document.documentElement.scrollWidth")) == (address, 360)
            assert page.title().endswith("techpulse")
        assert SCRIPT in page.locator("#text").inner_text()
        colours = set()
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(colours) == 2
