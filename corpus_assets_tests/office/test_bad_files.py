"""Files that are damaged, locked, misnamed or made to do harm."""

import gzip
import struct
import zlib

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

from corpus_assets.readers.office import limits
from corpus_assets_tests.office.office_files import (
    docx,
    docx_parts,
    epub,
    full_page,
    paragraph,
    pdf,
    prose,
    refusal,
    text_of,
    zipped,
)

GOOD = {
    "pdf": pdf(full_page(1)),
    "docx": docx(paragraph(prose(1))),
    "epub": epub({"a": f"<p>{prose(1)}</p>"}),
}
OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(500)
LAUGHS = '<!DOCTYPE d [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]>'


def pdf_with_stream(packed, filters="/FlateDecode", form=b""):
    """A page whose content is `packed`. The parser finds the objects without an index."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</XObject<</F 5 0 R>>>>>>",
        b"<</Filter[%b]/Length %d>>\nstream\n%b\nendstream"
        % (filters.encode(), len(packed), packed),
        b"<</Subtype/Form/BBox[0 0 9 9]/Length %d>>\nstream\n%b\nendstream" % (len(form), form),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"


@pytest.mark.parametrize("kind", GOOD)
def test_the_cause_says_what_the_file_is(kind):
    assert "no bytes" in refusal(kind, b"")
    assert "its end is missing" in refusal(kind, GOOD[kind][: len(GOOD[kind]) * 2 // 3])
    assert "a web page" in refusal(kind, b"\n<!DOCTYPE html><title>Not found</title>")
    assert "such as .doc" in refusal(kind, OLD_OFFICE)


def test_one_kind_of_archive_is_not_taken_for_another():
    assert "no Word document" in refusal("docx", GOOD["epub"])
    assert "no EPUB" in refusal("epub", GOOD["docx"])


def test_only_a_password_for_opening_stops_the_reading():
    assert "needs a password" in refusal("pdf", pdf(full_page(1), encrypt="secret"))
    assert "needs a password" in refusal(
        "docx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le")
    )
    for_editing = StandardEncryption("", "secret", canModify=0)
    assert prose(1) in text_of("pdf", pdf(full_page(1), encrypt=for_editing))


def test_a_damaged_page_is_not_taken_for_a_blank_one():
    assert refusal("pdf", pdf_with_stream(b"x\x9c\xff\xff")) == "unreadable: page 1 is damaged"
    assert refusal("pdf", pdf([])) == "unreadable: its pages are blank"


def test_a_stream_that_unpacks_too_far_is_refused():
    once = zlib.compress(b" " * (limits.PARSED_BYTES + 1))
    for bomb in pdf_with_stream(once), pdf_with_stream(zlib.compress(once), "/FlateDecode" * 2):
        assert refusal("pdf", bomb).startswith("too_large: a stream in it unpacks")


def test_a_slow_file_costs_only_itself(monkeypatch):
    endless = pdf_with_stream(zlib.compress(b"/F Do " * 10**5), form=b"q Q " * 10**4)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS", 0.1)
        assert refusal("pdf", endless).startswith("too_slow")
    assert prose(1) in text_of("pdf", GOOD["pdf"])


def test_a_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert refusal("docx", GOOD["docx"]).startswith("too_large: the file is over")


def _stating(size):
    """A DOCX whose text is said to unpack to this size."""
    data = GOOD["docx"]
    at = data.index(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: _stating(2**31), "too_large: it unpacks to 2,048 MiB"),
        (lambda: _stating(2**27), "too_large: its text unpacks to over"),
        (lambda: _stating(50), "is not of its stated size"),
        (lambda: docx("<w:p/>" * 2**21), "unpacks to over 200 times its size"),
        (lambda: zipped({str(n): "" for n in range(limits.MEMBERS + 1)}), "too_large: it has over"),
    ],
)
def test_a_zip_bomb_is_refused(make, cause):
    assert cause in refusal("docx", make())


def _with_doctype(doctype, text):
    parts = docx_parts(paragraph(text))
    return zipped(parts | {"word/document.xml": doctype + parts["word/document.xml"]})


def test_nested_entities_are_refused():
    assert refusal("docx", _with_doctype(LAUGHS, "&b;")).startswith("too_large")
    assert refusal("epub", epub({"a": LAUGHS + "<p>&b;</p>"})).startswith("too_large")
    assert text_of("epub", epub({"a": '<!DOCTYPE d [<!ENTITY a "ha">]><p>&a;</p>'})) == "ha\n"


def test_no_file_outside_is_opened(tmp_path):
    (private := tmp_path / "private.txt").write_text("Not for the corpus")
    doctype = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{private.as_uri()}">]>'
    assert "entities" in refusal("docx", _with_doctype(doctype, "&x;"))
    assert "corpus" not in text_of("epub", epub({"a": doctype + "<p>One &x;</p>"}))
    assert "is missing" in refusal("epub", epub({}, [str(private)]))


def test_a_build_reads_packed_files_and_lists_the_bad_ones(project):
    project.write("data/a.pdf.gz", gzip.compress(GOOD["pdf"]))
    project.write("data/b.zip", zipped({"b.docx": GOOD["docx"], "c.epub": GOOD["epub"]}))
    project.write("data/d.docx", OLD_OFFICE)
    project.recipe(sources=[{"path": "data/*", "max_unreadable": 0.5}]).build()
    assert [prose(1) in text for text in project.texts] == [True] * 3
    assert project.kept["title"].to_list() == [None, None, "The Mill"]
    assert project.reasons.count("unreadable") == 1
