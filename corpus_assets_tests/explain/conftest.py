import pytest

from corpus_assets_tests.project import chinese, english

HOSTILE = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">\x1b[2J"


@pytest.fixture
def corpus(project, vllm):
    rows = [{"id": f"en{n}", "text": f"First of {n}. {english(n, 5 + n)}"} for n in range(40)]
    rows += [
        {"id": "copy", "text": rows[9]["text"].upper()},
        {"id": "ad", "text": f"SALE {english(99, 9)}"},
    ]
    project.write(
        "data/english/a.jsonl", [*rows, {"id": "<b>odd</b>", "text": HOSTILE + "!" * 200}]
    )
    project.write(
        "data/chinese/a.jsonl", [{"id": f"zh{n}", "text": chinese(n, 45 + n)} for n in range(20)]
    )

    def recipe(least=50, judge=True, **keys):
        rules = {"rules": {"min": {"chars": least, "alnum_ratio": 0.5}}}
        stages = [rules, {"truncate": {"max_chars": 200}}, *[vllm.stage()] * judge, "dedup"]
        return project.recipe(
            *stages, sources=["data/{language}/*"], languages=["chinese", "english"], **keys
        )

    project.with_bounds = recipe
    return recipe().build()
