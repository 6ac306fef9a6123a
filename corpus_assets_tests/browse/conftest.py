import re
from contextlib import ExitStack

import pytest
import requests
from lxml import html

from corpus_assets.browser import library
from corpus_assets.browser.library import Latest
from corpus_assets.browser.server import serving
from corpus_assets.browser.site import Site
from corpus_assets.readers.labels import labels_beside
from corpus_assets_tests.project import chinese, english

HOSTILE = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
FOOTER = "All rights reserved."


class Visitor:
    """Reads the pages without their scripts."""

    def __init__(self, address):
        self.address, self.session = address, requests.Session()
        self.session.trust_env = False

    def get(self, path="/", **query):
        answer = self.session.get(self.address + path, params=query)
        assert answer.ok, answer.text
        return html.fromstring(answer.text)

    def ids(self, **query):
        return self.get(**query).xpath("//a[@class='open']/text()")

    def count(self, **query):
        return int(re.sub(r"\D", "", self.get(**query).findtext(".//h1")))

    def link(self, id):
        return self.get(q=id).xpath("//a[@class='open']/@href")[0].partition("?")[0]

    def open(self, id, **query):
        return self.get(self.link(id), **query)


@pytest.fixture
def visit(monkeypatch):
    monkeypatch.setattr(library, "LOOK_AGAIN", 0)
    with ExitStack() as servers:

        def start(project, given=None):
            site = Site(given or Latest(project.path), labels_beside(project.path))
            return Visitor(servers.enter_context(serving({"": site})))

        yield start


@pytest.fixture
def corpus(project):
    news = [
        {"id": f"en{n}", "url": f"https://news.example/{n}", "date": f"{2000 + n}-06-01"}
        | {"text": f"Report {n}. {english(n, 5 + n)}"}
        for n in range(40)
    ]
    news[30]["text"] += f"\n\nSecond part.\n\nThird part.\n\nFourth part.\n\n{FOOTER}"
    news.append({"id": "copy", "text": news[39]["text"] + " again"})
    news.append({"id": "<b>odd</b>", "text": HOSTILE + "!" * 200})
    project.write("news/a.jsonl", news)
    project.write(
        "faq/a.jsonl", [{"id": f"zh{n}", "text": f"密封圈{chinese(n, 42 + n)}"} for n in range(20)]
    )

    def recipe(*later, rules=None, **keys):
        rules = rules or {"min": {"chars": 50, "alnum_ratio": 0.5}}
        sources = [
            {"path": "news", "dataset": "news", "language": "english", "columns": ["url", "date"]},
            {"path": "faq", "dataset": "faq", "language": "chinese"},
        ]
        stages = [{"rules": rules}, "strip_footers", "dedup", *later]
        return project.recipe(*stages, sources=sources, languages=["chinese", "english"], **keys)

    project.with_stages = recipe
    return recipe().build()
