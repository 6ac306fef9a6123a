import pytest

from corpus_assets.readers.html.markdown import markdown_of


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("", ""),
        ("<h2>Pumps <i>and</i>\n seals</h2><p>One.<p>Two.", "## Pumps and seals\n\nOne.\n\nTwo."),
        ("<p>春水初生<br>\n远山如黛<br/><br/>归舟未至</p>", "春水初生\n远山如黛\n\n归舟未至"),
        ("<p>水泵<b>每月</b>检查\n  一次，check\nit</p>", "水泵每月检查一次，check it"),
        ("<p>a_b * [c] <a href='/x'>link</a><!-- note --> &lt;d&gt;</p>", "a_b * [c] link <d>"),
        ("<figure><img src=a alt=Dog><figcaption>A dog</figcaption></figure>", "A dog"),
        ("<nav>Home</nav><script>x()</script><footer>End</footer>", "Home\n\nEnd"),
        ("<ul><li>a<ol start=3><li>b<li>c</ol><li>d</ul>", "- a\n  3. b\n  4. c\n- d"),
        ("<blockquote><p>a</p><blockquote>b</blockquote></blockquote>", "> a\n>\n> > b"),
        ("10<sup>3</sup> x<sup>n+1</sup> CO<sub>2</sub>", "10^3 x^{n+1} CO_2"),
        ("1<sup>st</sup> place<sup><a href=#n>[4]</a></sup>", "1st place[4]"),
        ("<ruby>泵<rp>(</rp><rt>bèng</rt><rp>)</rp></ruby>站", "泵站"),
        ("Run <code>ls -l</code> or <code>a`b</code>.", "Run `ls -l` or `` a`b ``."),
        ("<p>a</p></body></html><p>b</p>", "a\n\nb"),
        ("<title>T</title><article>a</article><p>b", "a\n\nb"),
        ("<?xml version='1.0'?><html><head><title/></head><p><![CDATA[a<b]]></p></html>", "a<b"),
        ("<p>If <![CDATA[a<b && c>d]]>, stop.</p>", "If a<b && c>d, stop."),
        ("<script>//<![CDATA[\nx()\n//]]></script><p>a</p>", "a"),
        ("<div><![CDATA[<p>a</p><p>b</p>]]></div>", "a\n\nb"),
        ("<pre><![CDATA[<p>a</p>]]></pre>", "```\n<p>a</p>\n```"),
        ("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n7. b\n8. c"),
        ("<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"),
        ("<ol reversed start=10><li>a<li>b</ol>", "10. a\n9. b"),
        ("<ol start=0><li>a<li>b</ol>", "0. a\n1. b"),
        ("Now <del>50</del><ins>40</ins> euros", "Now ~~50~~ 40 euros"),
        ("<b>40</b><s>50</s>.", "40 ~~50~~."),
        ("现价<strike>50</strike>40元", "现价 ~~50~~ 40元"),
        ("<span style='text-decoration: line-through'>50</span>40", "~~50~~ 40"),
        ("colo<del>u</del>r<s></s>", "colo~~u~~r"),
        ("<del><p>a</p><p>b</p></del>c", "~~a~~\n\n~~b~~\nc"),
        ("10<span style='vertical-align:super'>6</span>", "10^6"),
        ("10<span style='vertical-align:super'><sup>6</sup></span>", "10^6"),
        ("<p style='white-space: pre'>a   b\n  <b>c</b>\n\nd</p>e\nf", "a   b\n  c\n\nd\n\ne f"),
        ("<p style='white-space:pre-line'>a   b\n  c</p>", "a b\nc"),
        ("<div style='white-space:pre-wrap'>\n  <p>a</p>\n  <p>b</p>\n</div>", "a\n\nb"),
        ("<pre style='white-space:pre-wrap'>a\n b</pre>", "```\na\n b\n```"),
        ("a\x00b\ud800c\x03d", "abcd"),
    ],
)
def test_text(html, markdown):
    assert markdown_of(html) == markdown


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            '<pre><code class="language-py">if a:\n    b\n\n\n\tc\n</code></pre>',
            "```py\nif a:\n    b\n\n\n\tc\n```",
        ),
        ("<pre><div>a</div><div>  b</div></pre>", "```\na\n  b\n```"),
        ("<pre><span class=line>a</span><span class=line> b</span></pre>", "```\na\n b\n```"),
        ("<pre>a<br>&nbsp;b<button>Copy</button></pre>", "```\na\n b\n```"),
        ("<pre>```\na\n```</pre>", "````\n```\na\n```\n````"),
        ("<ol><li>Run:<pre>a\n  b</pre></ol>", "1. Run:\n\n   ```\n   a\n     b\n   ```"),
        (
            "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\n b</pre></table>",
            "```\na\n b\n```",
        ),
    ],
)
def test_code(html, markdown):
    assert markdown_of(html) == markdown


MATHML = "<msup><mi>x</mi><mn>2</mn></msup>"
ANNOTATED = (
    f"<math><semantics>{MATHML}"
    '<annotation encoding="application/x-tex">x^2</annotation></semantics></math>'
)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<script type="math/tex">x^2</script>', "$x^2$"),
        ('<script type="math/tex; mode=display">a<b</script>', "$$a<b$$"),
        ('<script type="math/tex">% <![CDATA[\na & b %]]></script>', "$a & b$"),
        (ANNOTATED, "$x^2$"),
        (f'<math display="block" alttext="x^2">{MATHML}</math>', "$$x^2$$"),
        (
            f"<math><mfrac>{MATHML}<msqrt><mi>y</mi></msqrt></mfrac></math>",
            r"$\frac{x^{2}}{\sqrt{y}}$",
        ),
        (
            f"<span class=katex><span>{ANNOTATED}</span><span class=katex-html>x2</span></span>",
            "$x^2$",
        ),
        (
            f"<span class=MathJax_Preview>x2</span><span class=MathJax>x2<math>{MATHML}</math>"
            '</span><script type="math/tex">x^2</script>',
            "$x^2$",
        ),
        (f"<mjx-container><mjx-math>x2</mjx-math><math>{MATHML}</math></mjx-container>", "$x^{2}$"),
        (
            r'<span class=mwe-math-element><span style="display: none">'
            rf'<math alttext="{{\displaystyle x^2}}">{MATHML}</math></span>'
            r'<img class=mwe-math-fallback-image-inline alt="{\displaystyle x^2}"></span>',
            "$x^2$",
        ),
        ('<img class="latex" alt="x^2">', "$x^2$"),
        ('<img class="text-center" alt="A pump">', ""),
        (r'<span class="math notranslate">\(x^2\)</span>', "$x^2$"),
    ],
)
def test_a_formula_is_written_once(html, markdown):
    assert markdown_of(html) == markdown


def test_a_table_keeps_its_columns():
    html = """<table><caption>Flow</caption><tr><th>Pump<th colspan=2>Litres
        <tr><td rowspan=2>A|B<td>1<td><p>2</p><p>or so</p><tr><td><td>4</table>"""
    assert markdown_of(html).splitlines() == [
        "Flow",
        "",
        "| Pump | Litres | |",
        "| --- | --- | --- |",
        r"| A\|B | 1 | 2 or so |",
        r"| A\|B | | 4 |",
    ]


def test_a_cell_with_only_a_picture_gives_its_alt_text():
    html = """<table><tr><th>Pump<th>Quiet<tr><td><img alt=Photo>A<td><a><img alt=Yes></a>
        <tr><td>B<td><img alt=No></table>"""
    assert markdown_of(html).splitlines()[2:] == ["| A | Yes |", "| B | No |"]
    assert markdown_of("<table><tr><td><img alt=Logo><td>Welcome</table>") == "Welcome"


def test_a_table_for_layout_becomes_paragraphs():
    inner = "<table><tr><td>a<td>b<tr><td>1<td>2</table>"
    html = f"<table><tr><td>Left<td>Right<tr><td>Side<td>{inner}</table>"
    assert markdown_of(html) == "Left\n\nRight\n\nSide\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


def test_huge_spans_do_not_multiply_the_text():
    html = "<table>" + "<tr><td colspan=999999 rowspan=999999>a<td>b" * 500
    markdown = markdown_of(html)
    assert markdown.count("a") == markdown.count("b") == 500
    assert len(markdown) < len(html)


@pytest.mark.parametrize("tags", ["<div>", "<font>", "<blockquote>", "<ul><li>", "<table><tr><td>"])
@pytest.mark.parametrize("depth", [300, 3000])
def test_deep_nesting_loses_nothing(tags, depth):
    assert markdown_of(f"{tags}word " * depth).count("word") == depth


def test_a_text_beyond_the_limit_of_libxml2_is_whole():
    assert len(markdown_of(f"<p>{'a' * 11_000_000}</p>")) == 11_000_000
