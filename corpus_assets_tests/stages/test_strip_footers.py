"""Which lines `strip_footers` removes, and when it leaves a document whole."""

import polars as pl
import pytest

from corpus_assets.stages.strip_footers import StripFooters
from corpus_assets.store.validation import validated

BODY = "The valve opens.\n\nThe piston rises.\n\nThe wheel turns."


def stripped(text, **settings):
    stage = StripFooters(**settings)
    measured = validated(stage.measure(pl.DataFrame({"text": [text]}), None), stage.columns)
    assert stage.decide(measured, None)["reason"].to_list() == [None]
    return measured.row(0, named=True)


@pytest.mark.parametrize(
    ("footer", "kind"),
    [
        ("ISBN 0-486-12345-6", "isbn"),
        ("Visit www.example.com for more", "url"),
        ("https://example.org/a", "url"),
        ("Digitized by the Internet Archive", "digitisation"),
        ("Library of Congress Cataloging-in-Publication Data", "cataloguing"),
        ("All rights reserved.", "rights"),
        ("Copyright © 1987 by A. Publisher", "rights"),
        ("Copyright, 1911, by A. Writer", "rights"),
        ("Reprinted 1965", "reprint"),
        ("Reprinted by permission of the author", "reprint"),
        ("Printed in the United States of America", "reprint"),
        ("No part of this book may be reproduced" + " or stored" * 30 + ".", "rights"),
    ],
)
def test_a_footer_goes_and_is_audited(footer, kind):
    row = stripped(f"{BODY}\n\n{footer}\n\n{BODY}")
    assert (row["text"], row["lines_removed"], row["flagged"]) == (f"{BODY}\n\n{BODY}", 1, 0)
    [entry] = row["audit"]
    assert (entry["kind"], entry["line"], entry["text"]) == (kind, 7, footer)
    assert "The wheel turns." in entry["context"]


@pytest.mark.parametrize(
    "line",
    [
        "The paper was reprinted in 1850, with notes.",
        "All rights reserved to the Crown were given up.",
        "The law of copyright protects the rights of authors.",
        "He searched the catalogue of the Library of Congress.",
        "Gutenberg printed his Bible at Mainz.",
        "(c) The third case is that of a cone.",
        "蒸汽机是一种动力机械。",
        "See [the manual](https://example.org/manual).",
        "doi:10.5555/12345678",
        "https://github.com/example/tool",
        "- https://example.org/a",
        "Writer, A. (2005). Pumps and Their Seals. ISBN 0-486-12345-6",
        "The seals were bought from their maker (http://example.org/) and fitted the same day.",
        "The boiler is fed with water. " * 10 + "See https://example.org/a",
    ],
)
def test_the_body_stays(line):
    row = stripped(f"{BODY}\n\n{line}\n\n{BODY}")
    assert (row["text"], row["audit"]) == (None, [])


def test_a_document_that_would_lose_too_much_is_flagged():
    text = f"{BODY}\nISBN 0-486-12345-6\nAll rights reserved."
    row = stripped(text)
    assert (row["text"], row["lines_removed"], row["flagged"]) == (None, 0, 1)
    assert [entry["kind"] for entry in row["audit"]] == ["flagged"]
    assert stripped(text, max_line_share=0.4)["text"] == BODY


def test_an_empty_text_passes():
    assert stripped("")["text"] is None
