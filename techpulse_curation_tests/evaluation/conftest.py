import shutil

import pytest

import techpulse_curation as tp
from techpulse_curation_tests.evaluation.language import TARGET, curate_leniently, rows, texts, written
from techpulse_curation_tests.shell import Shell

RULES = {"wanted": {"one_of": ["yes"]}, "lucky": {"one_of": ["yes"]}}


@pytest.fixture(scope="session")
def target(tmp_path_factory):
    return written(tmp_path_factory.mktemp("target") / "target.jsonl", TARGET)


@pytest.fixture(scope="session")
def noisy(tmp_path_factory):
    """A crawl with many copies, another language that the rule `wanted` drops, and good texts that `lucky` drops."""
    pages = [
        *rows(texts(200), wanted="yes", lucky="yes"),
        *rows(texts(3) * 80, "copy", wanted="yes", lucky="yes"),
        *rows(texts(150, language="other"), "other", wanted="no", lucky="yes"),
        *rows(texts(20, "unlucky"), "unlucky", wanted="yes", lucky="no"),
        *rows(texts(5, "both"), "both", wanted="no", lucky="no"),
    ]
    return curate_leniently(Shell(tmp_path_factory.mktemp("noisy") / "store"), "a", pages, filtered={"rules": RULES})


@pytest.fixture(scope="session")
def evaluated(noisy, target):
    return tp.Store(noisy.location).evaluate("a", target)


@pytest.fixture
def noisy_copy(noisy, tmp_path):
    return Shell(shutil.copytree(noisy.location, tmp_path / "store", ignore=shutil.ignore_patterns("evaluations")))
