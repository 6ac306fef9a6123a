from dataclasses import replace

import pytest

from corpus_assets.core.languages import LANGUAGES

TEXTS = {
    "german": "Der Fluss stieg nach einer Woche Regen um zwei Meter, und die Ingenieure öffneten "
    "zum ersten Mal seit vielen Jahren die alte Schleuse im Osten der Stadt.",
    "russian": "После недели дождей река поднялась на два метра, и инженеры впервые за много лет "
    "открыли старый шлюз к востоку от города.",
}
ENGLISH = "The river rose by two metres after a week of rain, and engineers opened the old sluice."


@pytest.mark.parametrize(
    ("name", "code", "script"), [("german", "de", "Latin"), ("russian", "ru", "Cyrillic")]
)
def test_a_new_language_is_one_row(project, monkeypatch, name, code, script):
    project.write("data/a.jsonl", [TEXTS[name], ENGLISH])
    project.recipe(languages=["english", "chinese"]).build()
    assert project.reasons == ["other_language", None]

    row = replace(LANGUAGES["english"], name=name, code=code, script=script, piece_chars=100)
    monkeypatch.setitem(LANGUAGES, name, replace(row, spellings=()))
    stages = ["language_id", "rules", "judge", "dedup"]
    project.recipe(*stages, languages=["english", code], exports=["parquet", "ms_swift"]).build()
    assert dict(project.kept.select("language", "text").rows()) == {
        name: TEXTS[name],
        "english": ENGLISH,
    }
    assert len(project.rows("ms_swift_pretrain")) == 3
    assert f"- {code}\n" in (project.export / "README.md").read_text()
