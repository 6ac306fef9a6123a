import re

import polars as pl
import pytest


@pytest.fixture
def why(corpus, capsys):
    def ask(*arguments):
        assert corpus.corpus("why", *arguments) == 0
        return capsys.readouterr().out

    return ask


def test_a_kept_document_with_its_measurements_edit_and_verdict(why):
    told = why("en39")
    assert "source: data/english/a.jsonl, line 40" in told and "chars 276  (min 50)" in told
    assert re.search(r"truncate: edited\n.*276 characters became 19\d\n    - .*\n    \+ ", told)
    assert "verdict_reason Clear prose." in told


def test_each_kind_of_drop(why):
    assert "rules: DROPPED as chars_low: chars 41 < 50\n    chars 41  (min 50, not met)" in why(
        "en0"
    )
    assert "judge: DROPPED as ad: It sells something." in why("--text", "SALE")
    assert re.search(r"the copy that survived: en9 .*line 10", why("copy"))


def test_the_export_file_is_the_one_that_holds_it(corpus, why):
    corpus.with_bounds(
        exports=[{"parquet": {"file_mb": 0.001}}, {"raw_text": {"file_mb": 0.004}}]
    ).build()
    for id, key in corpus.ledger.filter("kept").select("id", "key").head(12).rows():
        parquet, jsonl = re.findall(r"exported in: (.*)", why(key))
        assert id in pl.read_parquet(corpus.output / parquet)["id"]
        assert f'"_id":"{id}"' in (corpus.output / jsonl).read_text()


def test_it_tells_of_the_build_and_not_of_a_later_edit(corpus, why):
    corpus.with_bounds(least=9999)
    assert "(min 50)" in why("en39")


def test_text_cannot_drive_the_terminal_and_an_unknown_id_fails(corpus, why, capsys):
    assert "\x1b" not in why("<b>odd</b>")
    assert corpus.corpus("why", "nobody") == 1 and "`nobody`" in capsys.readouterr().err
