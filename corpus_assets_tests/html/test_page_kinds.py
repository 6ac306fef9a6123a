"""Kinds of pages whose text looks like furniture, or lies beside the part with the most prose."""

import pytest

from corpus_assets.readers.html import extract
from corpus_assets_tests.html.test_extract import ARTICLE, OTHER, PUMPS, TEXT, page

LONG = ARTICLE * 8


@pytest.fixture(params=["careful", "fast"])
def text_of(request):
    return lambda body, *head: extract(page(body, *head), None, request.param).text


def section(name, content, tag="section"):
    heading = f'<h2>{name}<a class=headerlink href="#{name.lower()}">¶</a></h2>'
    return f'<{tag} id="{name.lower()}">{heading}{content}</{tag}>'


@pytest.mark.parametrize("around", ["<main>{}</main>", "<article>{}</article>"])
def test_a_recipe_keeps_its_ingredients(text_of, around):
    ingredients = "<div><h2>You need</h2><ul><li>2 seals<li>50 g grease</ul></div>"
    text = text_of(around.format(f"{ingredients}<div class=steps>{LONG}</div><div>Serves 4</div>"))
    assert text.startswith("## You need\n\n- 2 seals\n- 50 g grease\n\n")
    assert text.endswith("Serves 4")


@pytest.mark.parametrize("around", ["<div role=main>{}</div>", "<div>{}</div>"])
def test_a_long_section_does_not_hide_the_short_ones(text_of, around):
    inner = section("Setup", "<p>Plug it in.</p>") + section("Use", f"<div>{LONG}</div>")
    assert "Plug it in." in text_of(around.format(section("Pumps", inner)))


@pytest.mark.parametrize(
    "body",
    [
        f"<div><p>First, and before all else, stop the motor and let it cool.<p>Then wait a day."
        f"<div><font><div>{LONG}</div>",
        f"<article><p>First, and before all else.<div class=share>{ARTICLE}</article>",
        f"<article>{LONG}<div class=share><p>First, and before all else. {OTHER}</article>",
        f"<div><main>{ARTICLE}</div><p>First, and before all else. {OTHER}</p></main>",
    ],
    ids=["wrappers", "furniture", "short furniture", "stray closing tag"],
)
def test_unbalanced_tags_lose_nothing(text_of, body):
    text = text_of(body)
    assert "First, and before all else" in text and TEXT in text


def test_teasers_beside_the_article_go(text_of):
    teasers = f"<div><h3><a href=/other>Another pump</a></h3><p>{OTHER}</p></div>" * 3
    text = text_of(f"<main><div class=a>{LONG}</div><div><h2>Read on</h2>{teasers}</div></main>")
    assert text == "\n\n".join([TEXT] * 8)


@pytest.mark.parametrize(
    "html",
    [
        "<dl><dt id=pump.Client.login>Kept(user)</dt><dd>Opens a session.</dd></dl>",
        section("Cookies", "<p>Kept for a day.</p>"),
        section("Navigation", "<p>Kept for a day.</p>", "div"),
        section("Comments", "<p>Kept for a day.</p>"),
        "<section id=sharing><h2>Sharing</h2>Kept</section><section id=use><h2>Use</h2></section>",
        "<p id=share-price>Kept at ten euros, as it was in the year before.</p>",
    ],
)
def test_an_id_that_is_an_anchor_drops_nothing(text_of, html):
    assert "Kept" in text_of(f"<main>{ARTICLE}{html}{ARTICLE}</main>")


def test_comments_under_their_heading_still_go(text_of):
    comments = f"<section id=comments><h2>Comments</h2><p>{OTHER}</p></section>"
    assert text_of(f"<main>{ARTICLE}{comments}</main>") == TEXT


@pytest.mark.parametrize("name", ["sidebar", "sphinxsidebar", "column"])
def test_a_short_main_part_is_not_replaced_by_what_is_beside_it(text_of, name):
    main = "<div role=main><h1>Closed</h1><p>The workshop is shut today.</p></div>"
    text = text_of(f"{main}<div class={name}>{f'<p>{OTHER}</p>' * 8}</div>")
    assert text == "# Closed\n\nThe workshop is shut today."


def test_an_article_outside_a_misplaced_main_part_stays(text_of):
    text = text_of(f"<main><h1>Pumps</h1><p>How to keep one running.</p></main><div>{LONG}</div>")
    assert text.startswith(f"# Pumps\n\nHow to keep one running.\n\n{TEXT}")


@pytest.mark.parametrize(
    "item",
    [
        "<button>{}?</button><div style='display:none'><p>{}</p></div>",
        "<div><button class=btn aria-expanded=false>{}</button></div><div hidden>{}</div>",
        "<div class=faq><button>{}<span>+</span></button><p style='display: none'>{}</p></div>",
        "<div><input type=checkbox><label>{}?</label><div>{}</div></div>",
        "<h3>{}?</h3><div style='display:none'>{}</div>",
        "<div class=accordion><div><h4><a href=#a>{}?</a></h4></div><div>{}</div></div>",
        "<details><summary>{}?</summary>{}</details>",
    ],
)
def test_an_accordion_gives_its_questions_and_answers(text_of, item):
    pairs = list(zip(["How often", "Why", "What to log", "何时停机"], PUMPS, strict=True))
    text = text_of(f"<main><h1>Questions</h1>{''.join(item.format(*p) for p in pairs)}</main>")
    places = [text.index(words) for pair in pairs for words in pair]
    assert places == sorted(places)


def test_a_folded_menu_and_a_plain_button_go(text_of):
    menu = "<button aria-expanded=false>Sections</button><div style='display:none'>"
    menu += "<a href=/a>Pumps</a> <a href=/b>Seals</a></div><button>Print</button>"
    assert text_of(f"<main>{menu}{ARTICLE}</main>") == TEXT


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<aside class=topic><p>Abstract</p><p>On seals.</p></aside>", "Abstract\n\nOn seals."),
        (
            "<div class='admonition seealso'><p class=admonition-title>See also</p>"
            "<p><a href=a>The manual of the piston pump and of its seals</a></p></div>",
            "See also\n\nThe manual of the piston pump",
        ),
        (section("Use", "<aside class=sidebar><p class=sidebar-title>Mind</p></aside>"), "Mind"),
        (
            "<blockquote>Oil it.<footer><a href=a>Ann</a></footer></blockquote>",
            "> Oil it.\n>\n> Ann",
        ),
        ("<p><![CDATA[Stop if a<b.]]></p>", "Stop if a<b."),
    ],
)
def test_a_box_within_the_text_stays(text_of, html, markdown):
    assert markdown in text_of(f"<div role=main>{ARTICLE}{html}{ARTICLE}</div>")


def test_a_text_keeps_the_lines_that_its_style_shows(text_of):
    lines = "\n".join(PUMPS)
    assert text_of(f"<div style='white-space: pre-wrap'>{lines}</div>") == lines


def test_a_text_in_cdata_is_found(text_of):
    assert text_of(f"<div><![CDATA[{PUMPS[0]}]]></div>") == PUMPS[0]
    assert extract(f"<![CDATA[{ARTICLE}]]>", None, "fast").text == TEXT


@pytest.mark.parametrize(
    "body",
    [
        "<div><h1>Seals</h1></div><div>{}</div>",
        "<article><header><h1><a href=/seals>Seals</a></h1></header>{}</article>",
        "<main><header class=masthead><h1>Seals</h1></header><div>{}</div></main>",
        "<h1><a href=/>Waterworks</a></h1><h1>Seals</h1><main>{}</main>",
    ],
)
def test_a_headline_stays_whatever_the_title_says(text_of, body):
    assert text_of(body.format(ARTICLE), "<title>News</title>") == f"# Seals\n\n{TEXT}"
