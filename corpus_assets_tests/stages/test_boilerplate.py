import polars as pl
import pytest

from corpus_assets_tests.project import chinese, english

BANNER = "This site stores small files on your device to remember your choices."
FOOTER = "本站内容仅供参考，转载请注明出处。"


def body(seed):
    return f"{english(seed)}.\n\n{english(-seed - 1)}."


def built(project, rows, **settings):
    rows = [{"text": row} if isinstance(row, str) else row for row in rows]
    project.write("data/a.jsonl", [{"id": str(n), **row} for n, row in enumerate(rows)])
    source = {"path": "data", "columns": ["url"] if "url" in rows[0] else []}
    return project.recipe({"boilerplate": settings}, sources=[source]).build()


def audit(project):
    return pl.read_parquet(project.export / "audit" / "*.parquet")


def test_lines_at_the_ends_of_many_documents_go_and_are_in_the_audit_and_the_report(project):
    texts = [
        f"Home\nNews\nAbout\n\n# Title {n}\n\n{body(n)}\n\n{BANNER}\n\n{FOOTER}" for n in range(10)
    ]
    others = [body(n) for n in range(100, 130)]
    built(project, texts + others)
    assert project.texts == [f"# Title {n}\n\n{body(n)}" for n in range(10)] + others
    first = audit(project).filter(id="0")
    assert first.select("line", "text").rows()[2:] == [(3, "About"), (11, BANNER), (13, FOOTER)]
    assert project.corpus("report") == 0
    assert f"<td>{FOOTER}<td>10" in next(project.output.rglob("report.html")).read_text()


def test_lines_are_counted_for_each_site(project):
    hosts = ["www.a.example"] * 5 + ["a.example"] * 5 + ["b.example"] * 9
    rows = [
        {"url": f"https://{h}/{n}", "text": f"{body(n)}\n{BANNER}"} for n, h in enumerate(hosts)
    ]
    assert [BANNER in text for text in built(project, rows).texts] == [False] * 10 + [True] * 9
    assert not any(BANNER in text for text in built(project, rows, url=None).texts)


def test_without_addresses_lines_are_counted_for_each_data_set_over_all_its_partitions(project):
    for name, count in (("many", 5), ("few", 4)):
        rows = [
            f"{text(hash((count, n)))}\n{BANNER}"
            for n in range(count)
            for text in (english, chinese)
        ]
        project.write(f"{name}/a.jsonl", rows)
    keys = {"sources": ["many", "few"], "languages": ["chinese", "english"]}
    project.recipe("boilerplate", **keys).build()
    assert sum(BANNER in text for text in project.texts) == 8


def test_a_line_goes_from_the_middle_only_if_half_of_the_site_has_it(project):
    texts = [body(n).replace("\n\n", f"\n\n{BANNER}\n\n") for n in range(10)]
    assert built(project, texts).texts == [body(n) for n in range(10)]
    texts += [body(n) for n in range(100, 111)]
    assert built(project, texts).texts == texts


def test_moving_the_bound_measures_no_line_again(project):
    texts = [f"{body(n)}\n{BANNER}" for n in range(5)]
    assert built(project, texts).texts == texts
    project.recipe({"boilerplate": {"min_documents": 5}}, sources=[{"path": "data", "columns": []}])
    assert project.build().texts == [body(n) for n in range(5)]
    assert "lines" not in dict(project.ran)


@pytest.mark.parametrize(
    "form",
    [
        "## Ingredients for four people\n\n- a pinch of fine sea salt\n- {n} eggs\n\n{body}",
        "- a pinch of fine sea salt\n\n{body}",
        "{body}\n\n```python\nimport collections.abc as abc\nprint({n})\n```",
        "| name of the quantity | unit |\n| --- | --- |\n| length in metres | m |\n\n{body}",
        "{body}\n\n$$\nE = mc^2 + \\frac{{1}}{{2}} m v^2\n$$",
        "{body}\nA. none of the statements is true\nB. all of the statements are true\nAnswer: B",
        "{body}\n答案：以上说法都不正确",
        "{body}\nTrue",
        "{body} What should I do?\nPlease ask the help desk to reset it.",
        "System: You are a careful and polite helper.\nUser: {body}\nAssistant: You are welcome.",
        "{body}\n\n第三十条 本办法由主管部门负责解释。\n\n本办法自公布之日起施行。",
        "Installation instructions\n=========================\n\n{body}",
        "The following terms apply to this document:\n\n{body}",
        "import os\nimport collections.abc\n\n\ndef f{n}(x):\n    return x + {n}\n\n\n"
        'if __name__ == "__main__":\n    raise SystemExit(main(sys.argv))\n',
    ],
)
def test_what_recurs_as_part_of_the_text_stays(project, form):
    texts = [form.format(n=n, body=body(n)) for n in range(12)]
    assert built(project, texts).texts == texts


def test_editions_of_one_text_are_left_whole_and_flagged(project):
    texts = [f"{body(1)}\n\n{english(n, 30)}\n\n{body(2)}" for n in range(10, 22)]
    assert built(project, texts).texts == texts
    assert set(audit(project)["kind"]) == {"flagged"}
    assert not project.check("boilerplate", "none_flagged").passed
