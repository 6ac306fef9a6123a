import gzip

import polars as pl
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.sources.domains import is_listed


def selected(project, rows, where):
    project.write("data/a.jsonl", [{"id": str(n), "text": "t", **r} for n, r in enumerate(rows)])
    project.recipe(sources=[{"path": "data", "where": where}]).build()
    return [reason is None for reason in project.reasons]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"not": ["ads", "jobs"]}, [False, True, True, True]),
        ({"not": "ads", "on_null": "drop"}, [False, True, True, False]),
        ({"not": {"contains": "ads"}}, [False, False, True, True]),
        ({"starts_with": ["a", "r"], "not": "ads"}, [False, True, False, False]),
    ],
)
def test_not_rules_rows_out_and_keeps_those_without_a_value(project, condition, expected):
    rows = [{"section": " ADS"}, {"section": "roads"}, {"section": "news"}, {}]
    assert selected(project, rows, {"section": condition}) == expected


LISTED = [
    "https://spam.example/",
    "HTTP://user@WWW.Spam.Example.:8080/a?b",
    "spam.example/no-scheme",
    "https://xn--fsqu00a.example/",
    "https://例子.example/",
    "https://www.blog.example/ads/1",
]
NOT_LISTED = [
    "https://nospam.example/",
    "https://spam.example.org/",
    "https://good.example/?from=spam.example",
    "https://spam.example@good.example/",
    "https://blog.example/adsorption",
    "https://blog.example/",
    "",
    None,
]


@pytest.mark.parametrize(
    "content",
    [
        "spam.example\n例子.example\nblog.example/ads",
        "\ufeff# Mine\r\n\r\n SPAM.example \r\nxn--fsqu00a.example # why\r\nblog.example/ads/\r\n",
        "0.0.0.0 spam.example\n127.0.0.1\t例子.example\nhttps://www.blog.example/ads\n",
        "! A blocker's list\n||spam.example^\n*.例子.example\nblog.example/ads\ngood.example##.ad",
        'rank,domain\n1,spam.example\n2,"例子.example"\n3,blog.example/ads\n',
        'why;site\n"a, b";spam.example;good.example\n1.0\t例子.example\n,blog.example/ads\n',
        "spam.example # not, good.example\n例子.example\nblog.example/ads\nzip # or, good.example",
    ],
)
def test_a_list_blocks_its_domains_and_those_below_them_however_it_is_saved(project, content):
    plain, packed = project.write("a.txt", content), gzip.compress(content.encode())
    for path in (plain, project.write("a.txt.gz", packed)):
        found = is_listed(pl.Series(LISTED + NOT_LISTED), [path]).to_list()
        assert found == [True] * len(LISTED) + [False] * len(NOT_LISTED)


def test_an_edited_list_selects_again(project):
    rows = [{"url": "https://a.example/"}, {"url": "https://b.example/"}, {}]
    where = {"url": {"not_in_domains": "blocked.txt"}}
    project.write("blocked.txt", "a.example\n")
    assert selected(project, rows, where) == [False, True, True]
    assert project.ledger["detail"][0] == "url is https://a.example/"
    project.write("blocked.txt", "b.example\n")
    assert project.build().reasons == [None, "not_selected", None]
    assert selected(project, rows, {"url": {"in_domains": "blocked.txt"}}) == [False, True, False]


def test_a_list_that_is_missing_or_has_no_domains_is_refused(project):
    where = {"url": {"not_in_domains": "blocked.txt"}}
    with pytest.raises(CorpusError, match=r"blocked\.txt is no file"):
        selected(project, [{"url": "https://a.example/"}], where)
    project.write("blocked.txt", "gambling,casino\n" * 200)
    with pytest.raises(CorpusError, match="hold no domains"):
        selected(project, [{"url": "https://a.example/"}], where)


def blocked(project, content, urls):
    found = is_listed(pl.Series(urls), [project.write("a.txt", content)])
    return [url for url, listed in zip(urls, found, strict=True) if listed]


@pytest.mark.parametrize(
    "content",
    [
        "# Mine\ngambling sites\nadult,games\n",
        "a.example##.ad\n@@||b.example^\n",
        '["a.example", "b.example"]',
        "<h1>Not Found</h1>\n",
        "...\n",
    ],
)
def test_a_list_of_which_no_line_is_usable_is_refused(project, content):
    with pytest.raises(CorpusError, match=r"No line of .*a\.txt holds a domain"):
        blocked(project, content, ["https://a.example/"])


@pytest.mark.parametrize(
    "content", ["", " \r\n", "\ufeff# None yet\n", "[Adblock 2.0]\r\n! None\n"]
)
def test_a_list_may_be_empty(project, content):
    assert blocked(project, content, ["https://a.example/"]) == []


@pytest.mark.parametrize("content", ["zip", ".zip\r\n", "*.zip # why\n", "||zip^\n"])
def test_a_list_may_hold_only_top_level_domains(project, content):
    assert blocked(project, content, ["https://a.zip/", "https://a.example/"]) == ["https://a.zip/"]


def test_an_entry_with_a_query_blocks_only_that_page(project):
    listed = [
        "https://www.video.example/watch?v=Ab1",
        "https://video.example/watch?v=Ab1&t=5#top",
        "https://blog.example/?p=7&page=2",
        "blog.example?p=7&page=2",
    ]
    others = [
        "https://video.example/watch",
        "https://video.example/watch?v=Ab12",
        "https://video.example/watch/more?v=Ab1",
        "https://blog.example/",
        "https://blog.example/?p=7",
    ]
    content = "video.example/watch?v=Ab1\nhttps://blog.example/?p=7&page=2\n"
    assert blocked(project, content, listed + others) == listed


@pytest.mark.parametrize("address", ["0.0.0.0 ", "127.0.0.1\t", " ::1  "])
def test_every_name_on_a_line_of_a_hosts_file_is_blocked(project, address):
    content = f"{address}a.example b.example\tc.example ## not d.example\r\n{address}# e.example\n"
    urls = [f"https://{name}.example/" for name in "abcde"]
    assert blocked(project, content, urls) == urls[:3]


def test_an_ad_blockers_rule_for_part_of_a_site_does_not_block_the_site(project):
    rules = ["||a.example^$important", "b.example#@#.ad", "||c.example^*/banner"]
    rules += ["||d.example^$script,domain=x.example", "e.example#?#div:has(.ad)"]
    urls = [f"https://{name}.example/" for name in "abcde"]
    assert blocked(project, "\n".join(rules), urls) == urls[:1]


@pytest.mark.parametrize("others", [[], ["https://a.example/"]])
@pytest.mark.parametrize("url", ["", " ", None, "-", "/"])
@pytest.mark.parametrize("content", ["a.example\n", "a.example\n.\n*.\n...\n"])
def test_a_row_without_an_address_is_kept(project, content, url, others):
    project.write("blocked.txt", content)
    rows = [{"url": each} for each in [url, *others]]
    found = selected(project, rows, {"url": {"not_in_domains": "blocked.txt"}})
    assert found == [True] + [False] * len(others)
