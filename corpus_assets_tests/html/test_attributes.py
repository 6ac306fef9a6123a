import pytest

from corpus_assets.readers.html.attributes import without_unread_attributes
from corpus_assets.readers.html.markdown import markdown_of


def test_attributes_that_are_never_read_go():
    html = b'<a href="/a>b" id=c>d="e"</a><img srcset="f" alt="g"/><!-- <a id="h"> -->'
    assert without_unread_attributes(html) == b'<a  >d="e"</a><img  alt="g"/><!-- <a id="h"> -->'


@pytest.mark.parametrize(
    "html",
    [
        '<ol id="a" start="4" reversed=""><li>a<li class="b" value=9>b<li>c</ol>',
        '<table><tr><td id=a colspan=2>a<td ROWSPAN="2">b<tr><td>c<td><img alt="yes"></table>',
        '<table role="presentation"><tr><td>a<td>b<tr><td>c<td>d</table>',
        '<p>Now <span class="a" style="text-decoration: line-through">50</span> 40</p>',
        '<p><img class="tex" alt="a"> <img src="/latex.png" alt="b"> <img eeimg="1" alt="c"></p>',
        '<div class="language-c"><PRE>int a;</PRE></div>',
        '<p><span data-tex="a^2">a2</span></p>',
        '<p><span class="math">\\(a\\)</span></p>',
        '<xmp><a href="b"></xmp>',
        '<p>a < b <a href="never closed',
    ],
)
def test_the_text_is_the_same_without_them(html):
    assert markdown_of(without_unread_attributes(html.encode())) == markdown_of(html)
