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
    assert f">{FOOTER}<td>10" in next(project.output.rglob("report.html")).read_text()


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
        "{body}\nTherefore the correct option is (B).",
        "{body}\n\nIn case {n} the seller had printed on each box the words\n"
        "all rights reserved, which the buyer took to mean that he\ncould not sell {n}.",
        "{body}\n\nIn case {n} the court read the whole of the defendant's\n"
        "Privacy Policy, and found nothing in it about the matter.",
        "{body}\n\n第{n}号案件中的被告在其出版的每一本图书的封底上都\n"
        "印有版权所有的字样，但是并没有取得原告的任何书面\n许可，共计{n}册。",
        "{body}\n\n[1] Mill Society, Annals, www.mill.example.\n² © Crown, used by permission.",
        "{body}\n\n[^1]: The views expressed are those of the witness.\n①图片版权所有者为原告。",
        "Installation instructions\n=========================\n\n{body}",
        "The following terms apply to this document:\n\n{body}",
        "import os\nimport collections.abc\n\n\ndef f{n}(x):\n    return x + {n}\n\n\n"
        'if __name__ == "__main__":\n    raise SystemExit(main(sys.argv))\n',
    ],
)
@pytest.mark.parametrize("notices_only", [True, False])
def test_what_recurs_as_part_of_the_text_stays(project, form, notices_only):
    texts = [form.format(n=n, body=body(n)) for n in range(12)]
    assert built(project, texts, notices_only=notices_only).texts == texts


FORMS = [
    "IN THE COURT OF APPEAL\nCivil Division\nJudgment\n\n{body}\n\nThe appeal is dismissed.",
    "{body}\n\nWe find no breach of copyright on this site.\n\nIt is so ordered.",
    "北京市朝阳区人民法院\n民事判决书\n{body}\n如不服本判决，可在判决书送达之日起十五日内提起上诉。\n本件与原本核对无异",
    "{body}\n\nMaterial: stainless steel\nDishwasher safe\nMade in Portugal\nTwo-year warranty",
    "{body}\n产品尺寸为手工测量，仅供参考。\n来源：进口\n保修期：一年",
    "{body}\n\nParameters\nNone\nReturns\nThe cookies that were set, or null.\n\n{body}",
    "{body}\n\nSubscribe to the channel before you call this method.\nSee www.a.example/api.",
    "{body}\n\nSource: Office for National Statistics, annual survey.",
    "{body}\n\n* Figures are rounded to the nearest thousand.",
    "{body}\n特此公告。\n2006年5月9日",
]


@pytest.mark.parametrize("form", FORMS)
def test_the_set_words_of_a_kind_of_text_stay_and_the_sites_lines_around_them_go(project, form):
    own = [form.format(body=body(n)) for n in range(12)] + [body(n) for n in range(20, 24)]
    texts = [f"Home\nSearch\nContact us\n\n{text}\n\n{FOOTER}" for text in own]
    assert built(project, texts).texts == own


@pytest.mark.parametrize(
    "notice",
    [
        "© 2024 The Mill Gazette",
        "Enjoyed this article? Sign up for our newsletter.",
        "We use cookies to count our visitors and to remember what\nthey have chosen.",
        "Home | World | Sport | Weather",
        "- Home\n- Arts & Culture\n- Sport",
        "首页\n国内\n国际\n财经",
        "【编辑:王明】",
        "（来源：磨坊新闻网）",
        "Diese Website verwendet Cookies.",
        "記事の無断転載を禁じます。",
    ],
)
def test_notices_and_menus_go(project, notice):
    texts = [f"{notice}\n\n{body(n)}\n{notice}" for n in range(10)]
    assert built(project, texts).texts == [body(n) for n in range(10)]


def test_a_line_of_any_wording_goes_if_asked(project):
    texts = [f"Grain\nFlour\nBread\n\n{body(n)}\n\nGrinding since 1887, daily." for n in range(10)]
    assert built(project, texts).texts == texts
    assert built(project, texts, notices_only=False).texts == [body(n) for n in range(10)]


def test_editions_of_one_text_are_left_whole_and_flagged(project):
    texts = [f"{body(1)}\n\n{english(n, 30)}\n\n{body(2)}\n{BANNER}" for n in range(10, 22)]
    assert built(project, texts).texts == texts
    assert set(audit(project)["kind"]) == {"flagged"}
    assert not project.check("boilerplate", "none_flagged").passed
