import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus_assets.readers.html import Page, extract

PUMPS = [
    "The pump at the north well is checked every month, and its seal is changed each spring.",
    "A worn seal lets sand into the bearing, which then runs hot and fails within a few weeks.",
    "Write the pressure in the log before you stop the motor, and again when it has restarted.",
    "If the two readings differ by more than a tenth, close the valve and call the workshop.",
]
ARTICLE = "".join(f"<p>{sentence}</p>" for sentence in PUMPS)
TEXT = "\n\n".join(PUMPS)
LINKS = "".join(f'<li><a href="/{n}">Another story, number {n}</a></li>' for n in range(12))
OTHER = "This sentence is long enough to pass for prose, but it is no part of the main text. "


def page(body, head="<title>Care of pumps - Waterworks</title>"):
    return (
        f"<!DOCTYPE html><html><head>{head}</head><body><div><ul>{LINKS}</ul></div>{body}"
        "<div>© Waterworks. All rights reserved, in every country.</div></body></html>"
    )


@pytest.fixture(params=["careful", "fast"])
def text_of(request):
    return lambda html, url=None: extract(html, url, request.param).text


@pytest.mark.parametrize(
    "furniture",
    [
        f"<div class='siteSidebar'><p>{OTHER}</p></div>",
        f"<div id='cookie-notice'><p>{OTHER * 20}</p></div>",
        f"<div id='comments'>{f'<p>{OTHER * 3}</p>' * 9}</div>",
        f"<p style='display: none'>{OTHER}</p>",
        f"<ul>{LINKS}</ul>",
        "<script>if (a < b) document.write('<p>Words, and more words.</p>')</script>",
    ],
)
def test_an_article_comes_without_its_furniture(text_of, furniture):
    html = page(f"<h1>Care of pumps</h1><div>{ARTICLE}{furniture}</div>")
    assert text_of(html) == f"# Care of pumps\n\n{TEXT}"


@pytest.mark.parametrize("name", ["sidebar-layout", "has-comments", "tag-cookies", "share"])
def test_a_misleading_name_does_not_lose_the_article(text_of, name):
    assert text_of(page(f"<div class='{name}'>{ARTICLE}</div>")) == TEXT


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<table><tr><th>Pump<th>Bar<tr><td><a href=a>A</a><td>3</table>", "| A | 3 |"),
        ("<pre class=lang-c>x;\n  <span class=comment>// y</span></pre>", "```c\nx;\n  // y\n```"),
        ('<p>So <script type="math/tex">p = F/A</script>.</p>', "So $p = F/A$."),
        ('<div style="display:none"><math alttext="a^2"><mi>a</mi></math></div>', "$a^2$"),
        ("<aside class=footnote>Sand is worst in May.</aside>", "Sand is worst in May."),
        ("<div class=accordion-body style='display:none'>Yes, it is.</div>", "Yes, it is."),
        ("<h3><button>Is it loud?</button></h3>", "### Is it loud?"),
        ("<h3>Noise<a href=#noise>¶</a></h3>", "### Noise\n"),
        (f"<p>{PUMPS[0]} Use <a class=tooltip>grease</a> on it.</p>", "Use grease on it."),
        (
            "<p>The workshop can service pumps of these kinds:<ul><li><a href=a>Piston</a></ul>",
            "- Piston",
        ),
    ],
)
def test_what_is_part_of_an_article_stays(text_of, html, markdown):
    assert markdown in text_of(page(f"<div>{ARTICLE}{html}{ARTICLE}</div>"))


def test_long_furniture_outside_the_main_element_goes(text_of):
    assert text_of(page(f"<div class=promo>{OTHER * 40}</div><main>{ARTICLE}</main>")) == TEXT


def test_a_lead_above_the_body_stays(text_of):
    lead = "Most pumps fail through their seals. Here is how to keep yours running "
    lead += "for twenty years or more, at little cost."
    body = f"<div><h1>Care of pumps</h1><p>{lead}</p></div><div class=entry-content>{ARTICLE}</div>"
    assert text_of(page(body)) == f"# Care of pumps\n\n{lead}\n\n{TEXT}"


def test_an_old_chinese_page_laid_out_in_a_table(text_of):
    lines = [
        "北井的水泵每月检查一次，每年春天更换密封圈。",
        "密封圈磨损以后，沙子会进入轴承，几周之内就会损坏。",
    ] * 3
    body = f"<TABLE><TR><TD><UL>{LINKS}</UL><TD><FONT size=2>{'<BR>'.join(lines)}</TABLE>"
    assert text_of(page(body)) == "\n".join(lines)


@pytest.mark.parametrize(("name", "url"), [("bbWrapper", None), ("said", "https://a.test/forum/7")])
def test_a_thread_gives_every_post_once(text_of, name, url):
    posts = [*PUMPS, f"<blockquote>{PUMPS[0]}</blockquote>Thanks"]
    body = "".join(
        f"<div class=comment><div>member{n} joined 2019</div><div class={name}>{post}</div></div>"
        for n, post in enumerate(posts)
    )
    assert text_of(page(body), url) == f"{TEXT}\n\nThanks"


def test_the_links_of_a_listing_are_its_text(text_of):
    cards = "".join(f"<div><a href=/{n}>Garden pump, model {n}</a></div>" for n in range(20))
    text = text_of(page(f"<main><p>These are the pumps that we sell.</p>{cards}</main>"))
    assert text.count("Garden pump") == 20
    assert "Another story" not in text


def test_a_page_of_menus_has_no_text(text_of):
    assert text_of(f"<html><body><nav>{LINKS}</nav><ul>{LINKS}</ul><div id=app></div>") == ""


def test_an_empty_page_gives_the_article_in_its_schema(text_of):
    schema = f'<script type="application/ld+json">{json.dumps({"articleBody": TEXT})}</script>'
    assert text_of(f"<html><head>{schema}</head><body><div id=app></div>") == TEXT


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("", ""),
        ("Yes.", "Yes."),
        ("Use List<String> if a<b.\n  Then R&amp;D.", "Use List<String> if a<b.\n  Then R&D."),
        ("First <b>line</b>\nSecond line", "First line\nSecond line"),
        ("<p>好的</p>", "好的"),
        ("<div class=share><a href=/x>Manual</a></div><ul><li>Red</ul>", "Manual\n\n- Red"),
        (
            "<html><body><p>Yes.</p><div><p>It ships in a day, or two.</p></div>",
            "Yes.\n\nIt ships in a day, or two.",
        ),
    ],
)
def test_a_fragment_or_a_plain_text_is_kept_whole(text_of, value, text):
    assert text_of(value) == text


def test_a_deep_page_loses_nothing(text_of):
    assert text_of(page(f"<div>{PUMPS[0]}" * 3000)).count(PUMPS[0]) == 3000


def test_the_page_states_its_title_date_and_address():
    head = """<title>Ignored</title><meta content="Seals &amp; pumps" property="og:title">
        <meta property="article:published_time" content="2021-03-04T23:30:00-08:00">
        <link rel=canonical href="/pumps?a=1&copy=2">"""
    found = extract(page(f"<div>{ARTICLE}</div>", head), "https://a.test/x", "fast")
    assert found == Page(TEXT, "Seals & pumps", "2021-03-04", "https://a.test/pumps?a=1&copy=2")


@pytest.mark.parametrize(
    ("line", "date"),
    [
        ("2019年3月5日 08:30 来源：本站", "2019-03-05"),
        ("By Ann, March 5th, 2019", "2019-03-05"),
        ("<time datetime='2019-03-05T01:00'>Tuesday</time>", "2019-03-05"),
        ("3 days ago", None),
        ("2019-02-31", None),
    ],
)
def test_a_date_below_the_headline(line, date):
    html = page(f"<h1>Care of pumps</h1><div>{line}</div><div>{ARTICLE}</div>")
    assert extract(html, None, "fast").date == date


PIECES = "< > </ /> <!-- --> = \" ' &nbsp & 。 \ud800 &#1; text. <p> <a </a> href <div </div> class"
PIECES += " <table> <td> <tr> <li> <pre> <h1> <script> </script> <svg> <math> <meta <title> <main>"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", PUMPS[0]]), max_size=40))
def test_broken_markup_gives_the_same_page_every_time(pieces):
    html = "<html>" + "".join(pieces)
    for extractor in ("careful", "fast"):
        assert extract(html, None, extractor) == extract(html, None, extractor)


def test_libraries_load_only_when_needed_and_say_nothing():
    script = f"""
import sys
from corpus_assets.readers.html import extract
assert "lxml" not in sys.modules
extract({page(ARTICLE)!r}, None, "fast")
assert "trafilatura" not in sys.modules
extract("<html></html>", None, "careful")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
