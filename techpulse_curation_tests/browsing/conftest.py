import shutil

import pytest

from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.lineage.crawls import GERMAN, curate, mixed_pages, page
from techpulse_curation_tests.shell import Shell, article

SCRIPT = "</div><script>document.title = 'owned'</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
EMAIL = "jo.bloggs@mailhost.org"
TOKEN = "ghp_" + "a1B2" * 9
PRIVATE = ("bloggs", "mailhost", TOKEN, "467 3395", "81.2.69.160", "4154673395", "4,154,673")


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """Crawl `a`, with one article that needs repair and one near copy. Tests that write take a copy."""
    pages = [
        *mixed_pages(),
        page("broken", f"The cafÃ© has a new router. {article(20)}", "blog.site1.example"),
        page("reworded", f"{article(5)} Reported by our wire desk.", "wire.example"),
    ]
    return curate(Shell(tmp_path_factory.mktemp("mixed") / "it's [a]*"), "a", pages)


@pytest.fixture(scope="session")
def visit(mixed):
    return Visitor(mixed)


@pytest.fixture
def own(mixed, tmp_path):
    """A visitor of a store that the test may change."""
    return Visitor(Shell(shutil.copytree(mixed.location, tmp_path / "store")))


@pytest.fixture(scope="session")
def untidy(tmp_path_factory):
    """Pages with markup, formulas and personal data wherever they can have it, under a recipe that redacts nothing."""
    personal = {
        "title": f"=cmd|' /C calc'!A0 {EMAIL} {SCRIPT}",
        "url": f"https://81.2.69.160/u/{EMAIL}?t={TOKEN}&q={SCRIPT}",
        "author": EMAIL,
        "phone": "467 3395",
        "fax_phone": 4154673395,
    }
    markup = f"<script>hidden()</script><p>{GERMAN} jo.bloggs&#64;<b>mailhost</b>.org</p><p>Windr&auml;der</p>"
    pages = [
        page("short", f"@SUM(A1) Write to {EMAIL} about {SCRIPT}", **personal),
        *(page(f"copy-{n}", f"{EMAIL} wrote this. {article(1)}", **personal) for n in range(2)),
        page(
            "hidden", f"{article(2)}\nAsk jo.bloggs\u200b@mailhost.org for the key {TOKEN}.", url="javascript:alert(1)"
        ),
        page("feeds", f"Key\r{TOKEN}\rServer\x0c81.2.69.160\x0c3 of 9, key\u200b{TOKEN}"),
        {"id": EMAIL, "html": markup},
    ]
    rules = {"author": {"one_of": ["nobody", None]}, "phone": {"one_of": ["none", None]}, "fax_phone": {"at_least": 0}}
    shell = Shell(tmp_path_factory.mktemp("untidy") / "store")
    return curate(shell, "a", pages, filtered={"redact": False}, classified={"rules": rules})
