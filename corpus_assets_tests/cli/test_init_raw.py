import gzip
from collections import Counter

import numpy as np
import yaml

from corpus_assets import open_corpus
from corpus_assets.cli import main
from corpus_assets_tests.crawls import ARTICLE, CHINESE, page, record, response
from corpus_assets_tests.office.office_files import lines, pdf, prose, wrapped
from corpus_assets_tests.project import Project

GERMAN = (
    "Ein Heber leitet Wasser ohne Pumpe über den Rand eines Behälters. Er arbeitet nur, solange "
    "der Auslauf tiefer liegt als der Wasserspiegel, und er hört auf, sobald Luft hineinkommt."
)


def built(project, name, *arguments):
    new = Project(project.folder / "new")
    assert main(["init", str(new.folder), *map(str, arguments)]) == 0
    new.export = new.folder / "build" / name / "export"
    return new.build()


def test_the_web_template_goes_from_its_crawl_to_tokens_and_each_rule_has_work(project):
    new = built(project, "web", "--template", "web")
    assert Counter(new.ledger["stage"]) == {
        None: 5,
        "documents": 3,
        "gopher_repetition": 1,
        "gopher_quality": 1,
        "c4": 1,
        "dedup": 1,
    }
    text = "\n".join(new.texts)
    assert "为什么煮豆子" in text and r"$F \propto M / d^3$" in text
    assert "Subscribe" not in text and "advice@" not in text
    tokens = np.concatenate([np.fromfile(path, np.uint16) for path in new.export.rglob("*.bin")])
    assert (tokens == 50256).sum() == 5


def test_pages_and_crawls_are_taken_with_their_languages_and_without_what_lies_beside(project):
    url = "https://pumps.example/"
    project.write("files/saved/Siphons.html", page())
    project.write("files/saved/Siphons_files/menu.js", "function open() { return 1; }\n")
    project.write("files/saved/Siphons_files/ad.html", page("Buy now. " * 30))
    project.write("files/crawl/a.warc.gz", gzip.compress(response(url, page(GERMAN))))
    project.write("files/crawl/a.warc.wet.gz", gzip.compress(record(url, b"Home", "conversion")))
    project.write("files/crawl/a.warc.wat.gz", gzip.compress(record(url, b"{}", "metadata")))
    project.write("files/cms/posts.jsonl", [{"url": url, "body": f"<p>{CHINESE * 2}</p>"}])
    new = built(project, "domain", "--from", project.folder / "files")
    recipe = yaml.safe_load(new.path.read_text())
    assert recipe["languages"] == ["chinese", "english", "german"]
    assert len(new.ledger) == 3
    texts = dict(new.kept.select("language", "text").rows())
    assert texts["chinese"] == CHINESE * 2
    assert ARTICLE in texts["english"] and GERMAN in texts["german"]


def test_the_web_template_is_fitted_to_a_crawl_of_ones_own(project):
    project.write("files/a.warc", response("https://pumps.example/", page(GERMAN)))
    new = built(project, "web", "--template", "web", "--from", project.folder / "files")
    assert new.ledger.select("language", "stage").row(0)[0] == "german"
    assert new.ledger["stage"][0].startswith("gopher")


def test_pdfs_are_cleaned_apart_from_their_neighbours_and_a_bad_one_is_in_the_ledger(
    project, capsys
):
    pages = [
        [lines(["Pump Manual"], y=800), lines(wrapped(prose(n))), lines([str(n)], y=30)]
        for n in range(1, 6)
    ]
    project.write("files/manual.pdf", pdf(*pages))
    project.write("files/cut.pdf", b"%PDF-1.4\n")
    project.write("files/notes.md", note := f"<!-- Keep this. -->\n\n{ARTICLE}")
    project.write("files/notes_origin.pdf", pdf(pages[0]))
    new = built(project, "domain", "--from", project.folder / "files")
    assert "cut.pdf will give no text (unreadable" in capsys.readouterr().out
    assert dict(new.ledger.select("id", "stage").rows()).keys() == {
        "cut.pdf",
        "manual.pdf",
        "notes.md",
    }
    texts = dict(open_corpus(new.path).survivors("rules").select("id", "text").collect().rows())
    assert texts["notes.md"] == note
    assert prose(3) in texts["manual.pdf"] and "<!--" not in texts["manual.pdf"]
