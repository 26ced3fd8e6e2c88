import subprocess
from contextlib import contextmanager

import psutil
import pytest

from techpulse_curation_tests.browser import browser_page, installed_browser
from techpulse_curation_tests.servers import free_port, running
from techpulse_curation_tests.shell import write_crawl


@contextmanager
def served_ui(shell):
    """Also checks that ending the command ends all that it started."""
    port = free_port()
    with running(shell.command("ui", "--port", port, "--browser-port", free_port()), port) as server:
        yield f"http://127.0.0.1:{port}"
        children = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        _, left = psutil.wait_procs(children, timeout=60)
        assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.slow
def test_a_partition_is_materialized_from_the_ui_and_shows_its_drop_ratio_links_and_status(shell, tmp_path):
    installed_browser()
    source = write_crawl(tmp_path / "in.jsonl", [1, 2, 3, "Too short to keep."])
    shell("run", source, "--crawl", "2026-01", "--until", "raw")

    with served_ui(shell) as address, browser_page() as page:
        page.goto(f"{address}/runs")
        page.get_by_text("Success", exact=True).wait_for()

        page.goto(f"{address}/locations/techpulse_curation.definitions/jobs/curate")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch 1 run").click()
        page.get_by_text("Launched run").wait_for()
        page.goto(f"{address}/runs")
        page.get_by_text("Success", exact=True).nth(1).wait_for(timeout=240_000)

        page.goto(f"{address}/assets/filtered?view=partitions&partition=2026-01")
        assert page.get_by_role("row").filter(has_text="drop_ratio").first.inner_text().split() == [
            "drop_ratio",
            "0.25",
        ]
        link = page.get_by_role("link", name="too_short").get_attribute("href")
        assert link.endswith("/documents?crawl=2026-01&asset=filtered&reason=too_short")
        page.get_by_text("filtered of crawl 2026-01 is up to date").wait_for()
        page.goto(link)
        assert page.locator(".excerpt").all_inner_texts() == ["Too short to keep."]

        stricter = ("run", source, "--crawl", "2026-01", "--until", "filtered", "--set", "filtered.min_words=999")
        subprocess.run(shell.command(*stricter), capture_output=True, check=True)
        page.goto(f"{address}/assets/exported?view=partitions&partition=2026-01")
        page.get_by_text("exported of crawl 2026-01 is stale: classified is stale").wait_for()
        page.goto(f"{address}/assets/exported?view=lineage")
        page.get_by_text("4 / 5 Passed").wait_for()
    assert len(shell.rows("cat", "exported")) == 3
