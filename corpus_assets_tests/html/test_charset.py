import codecs

import pytest

from corpus_assets.core.reader import Problem
from corpus_assets.readers.html.charset import decoded

SIMPLIFIED = "水泵每个月检查一次，发现密封圈漏水的时候应当立即更换，并且把结果记在本子上。" * 4
TRADITIONAL = "圖書館在週末延長開放時間，讀者可以到二樓的閱覽室看書，也可以在網路上預約座位。" * 4
JAPANESE = "図書館は週末に開館時間を延長します。どなたでも利用できます。" * 4
RUSSIAN = "Насос проверяют раз в месяц, а уплотнение меняют каждую весну."
FRENCH = "Le café ouvre tôt, et l’été il ferme après minuit pour les gens de la rue."


def page(text, label=None):
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={label}">' if label else ""
    return f"<html><head>{meta}</head><body><p>{text}</p></body></html>"


@pytest.mark.parametrize(
    ("text", "codec", "in_header", "in_page"),
    [
        (SIMPLIFIED + "镕𠀀", "gb18030", None, "gb2312"),
        ("你好", "gbk", "GBK", None),
        (TRADITIONAL + "碁€", "cp950", None, "big5"),
        (TRADITIONAL + "嘅", "big5hkscs", None, "big5"),
        (JAPANESE + "①", "cp932", "Shift_JIS", None),
        (JAPANESE, "iso2022_jp", None, "iso-2022-jp"),
        (FRENCH, "cp1252", "iso-8859-1", None),
        (RUSSIAN, "koi8-r", "koi8-r", "windows-1251"),
        (SIMPLIFIED, "utf-16-le", "utf-16", None),
        # From here on, what the page says is wrong or missing.
        (SIMPLIFIED, "utf-8", None, "gb2312"),
        (FRENCH, "utf-8", "iso-8859-1", None),
        (SIMPLIFIED, "gbk", "ISO-8859-1", "gbk"),
        (RUSSIAN, "cp1251", "ISO-8859-1", "windows-1251"),
        (SIMPLIFIED, "gbk", "utf-8", None),
        (TRADITIONAL, "cp950", None, "gb2312"),
        (SIMPLIFIED, "gbk", None, None),
        (JAPANESE, "euc_jp", None, None),
        (FRENCH, "cp1252", None, None),
        ("Plain", "ascii", "hex", "utf-16"),
    ],
)
def test_a_page_is_read_rightly(text, codec, in_header, in_page):
    html = page(text, in_page)
    assert (
        decoded(html.encode(codec), in_header and f"text/html; charset={in_header}", "utf-8")
        == html
    )


@pytest.mark.parametrize(
    ("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_a_byte_order_mark_decides(mark, codec):
    html = page(SIMPLIFIED, "big5")
    assert decoded(mark + html.encode(codec), "text/html; charset=gbk", "utf-8") == html


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_a_stray_byte_or_a_cut_character_costs_only_itself(codec):
    half = f"<meta charset={codec}>{SIMPLIFIED}".encode(codec)
    text = decoded(half + b"\xff " + half[:-1], None, "utf-8")
    assert text.replace("\ufffd ", "") == (half.decode(codec) * 2)[:-1]


def test_the_euro_of_windows_is_read_in_gbk():
    assert (
        decoded("价格".encode("gbk") + b"\x805 each", "text/html; charset=gbk", "utf-8")
        == "价格€5 each"
    )


@pytest.mark.parametrize("label", [None, "iso-8859-1"])
def test_a_page_of_unknown_charset_is_a_problem_until_the_source_names_it(label):
    html = page(RUSSIAN, label)
    problem = decoded(html.encode("cp1251"), None, "utf-8")
    assert problem.reason == "unreadable"
    assert "`encoding`" in problem.cause
    assert decoded(html.encode("cp1251"), None, "windows-1251") == html


def test_a_page_that_was_saved_garbled_is_a_problem():
    garbled = page(SIMPLIFIED).encode().decode("latin-1").encode()
    assert isinstance(decoded(garbled, None, "utf-8"), Problem)
