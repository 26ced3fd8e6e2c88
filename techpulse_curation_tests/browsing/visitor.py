"""Reads the browser's pages without a server."""

import json
import re
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from techpulse_curation.browser.app import create_app
from techpulse_curation.browser.site import Site
from techpulse_curation.lineage.corpus.look import Corpus
from techpulse_curation.lineage.corpus.redaction import Redaction
from techpulse_curation.operations.label_file import LabelFile


class Page:
    def __init__(self, response):
        self.response, self.html = response, response.text
        self._tree = LexborHTMLParser(self.html)
        self.css = self._tree.css

    def text(self, selector="main"):
        return " ".join(" ".join(each.text() for each in self.css(selector)).split())

    @property
    def total(self):
        """Of a list."""
        return int(re.search(r"[\d,]+", self.text("h1"))[0].replace(",", ""))

    @property
    def names(self):
        """Of the documents that it lists, by the ends of their URLs."""
        return [each.text().rpartition("/")[2] for each in self.css(".listed h3")]

    def links(self, selector="a"):
        return [(each.text(strip=True), each.attributes["href"]) for each in self.css(selector)]


class Visitor:
    def __init__(self, shell, labels=None, redact=True, hosts=()):
        self.shell, self.labels = shell, labels or Path(shell.store.files.local_folder).parent / "labels.jsonl"
        app = create_app(Site(Corpus(shell.store, Redaction(redact)), LabelFile(str(self.labels)), hosts))
        app.testing = True
        self.client, self.token = app.test_client(), app.jinja_env.globals["token"]

    def __call__(self, address, status=200, **parameters):
        page = Page(self.client.get(address, query_string=parameters or None, follow_redirects=True))
        assert page.response.status_code == status, (address, page.text())
        return page

    def refusal(self, address, status=400, **parameters):
        return self(address, status, **parameters).text("[role=alert]")

    def post(self, status=200, headers=None, **form):
        answer = self.client.post("/label", data={"token": self.token} | form, headers=headers, follow_redirects=True)
        assert answer.status_code == status, answer.text
        return Page(answer)

    def rows(self, **filters):
        return [json.loads(line) for line in self("/documents.jsonl", **filters).html.splitlines()]

    def names(self, **filters):
        return [row["source_id"] for row in self.rows(**filters)]

    def id_of(self, name):
        return self.shell.json("explain", name)[0]["id"]

    def story(self, name):
        return self(f"/documents/{self.id_of(name)}")

    def walk(self, each_kind=2):
        """Every kind of page that links lead to, as far as the names of its parameters tell kinds apart."""
        waiting, kinds = ["/"], {}
        for address in waiting:
            yield address, (page := self(address))
            for _, href in page.links("a[href^='/']"):
                href = href.partition("#")[0]
                alike = kinds.setdefault(re.sub(r"=[^&]*|[0-9a-f]{24}", "", href), [])
                if href not in alike and len(alike) < each_kind and len(re.findall("&", href)) < 6:
                    alike.append(href)
                    waiting.append(href)
