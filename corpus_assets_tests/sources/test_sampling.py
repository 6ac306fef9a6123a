from collections import Counter

import pytest

from corpus_assets.sources import documents


@pytest.fixture
def opened(monkeypatch):
    names, read = [], documents.read_frames
    monkeypatch.setattr(
        documents, "read_frames", lambda *given: names.append(given[1]) or read(*given)
    )
    return names


def write_files(project, files=10):
    for file in range(files):
        rows = [{"text": f"{file}-{row}", "lang": ["zh", "en"][row % 2]} for row in range(40)]
        project.write(f"data/{file}.jsonl", rows)


def test_a_sample_is_seeded_exact_and_reads_few_files(project, opened):
    write_files(project)
    sources = [{"path": "data", "sample": 30}]
    first = project.recipe(sources=sources).build().texts
    assert len(first) == len(project.ledger) == 30 and len(set(opened)) == 2
    assert project.manifest("documents").figures == {
        "files_read": 2,
        "files_passed_over": 8,
        "rows_passed_over": 50,
    }
    assert project.recipe(sources=sources, seed=1).build().texts != first
    assert project.recipe(sources=sources).build().texts == first


def test_a_sample_larger_than_the_source_takes_it_all(project):
    write_files(project, 2)
    assert len(project.recipe(sources=[{"path": "data", "sample": 500}]).build().texts) == 80


def test_the_size_can_differ_by_partition(project, opened):
    write_files(project)
    overrides = [{"where": {"language": "english"}, "sample": 7}]
    source = {"path": "data", "language": {"column": "lang"}, "sample": 25, "overrides": overrides}
    project.recipe(sources=[source], languages=["chinese", "english"]).build()
    assert Counter(project.kept["language"]) == {"chinese": 25, "english": 7}
    assert set(Counter(opened).values()) == {2}  # surveyed once and read once, for both


def test_candidates_are_those_that_where_selects(project):
    write_files(project, 2)
    project.recipe(sources=[{"path": "data", "sample": 10, "where": {"lang": "en"}}]).build()
    assert [int(text.split("-")[1]) % 2 for text in project.texts] == [1] * 10


def test_each_quality_bucket_is_drawn_from(project):
    for bucket, files in (("high", 9), ("middle", 1)):
        for file in range(files):
            project.write(
                f"data/IndustryCorpus2_game/english/{bucket}/{file}.jsonl", [bucket] * 100
            )
    project.recipe(sources=[{"path": "data", "sample": 30}], categories=["gaming"]).build()
    assert set(project.texts) == {"high", "middle"}
