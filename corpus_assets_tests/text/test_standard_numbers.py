import pytest

from corpus_assets.text.standard_numbers import (
    header_number,
    one_edit_apart,
    page_number,
    standard_of,
    without_year,
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("GB／T 4 0321--2009", "GB/T 40321-2009"),
        ("**GB/T 40321.1—2023**", "GB/T 40321.1-2023"),
        ("### cB／7<sup>40321--2009</sup>", "GB/T 40321-2009"),
        ("Gs 4032. 3一93", "GB 4032.3-1993"),
        ("GB/T 40322005", "GB/T 4032-2005"),
        ("GB/T 4032- 2005/ISO 9601:2000", "GB/T 4032-2005"),
        ("ＱＣ／Ｔ ４１３－２００２", "QC/T 413-2002"),
        ("Q/JAS 123—2020", "Q/JAS 123-2020"),
        ("DB11/T 1455—2017", "DB11/T 1455-2017"),
        ("GJB 150.1A-2009", "GJB 150.1A-2009"),
        ("GB/T 4032.1", "GB/T 4032.1"),
        ("GB/T 4032—2005 水泵", None),
        ("ICS 43.040.99", None),
        ("RS 485", None),
        ("2023-09-07", None),
    ],
)
def test_a_header_is_read_however_it_is_spelt(line, expected):
    number = header_number(line)
    assert (number and str(number)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [("5", 5), ("— 5 —", 5), ("**12**", 12), ("Ⅳ", 4), ("xii", 12), ("第 5 页 共 9 页", 5)]
    + [(line, None) for line in ("5.1", "-5", "05", "1 2", "5 mm", "IIII", "")],
)
def test_page_numbers(line, expected):
    number = page_number(line)
    assert (number and number.value) == expected


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        (["中华人民共和国国家标准\n代替 GB/T 432—1999\nGB/T 432—2010"], "GB/T 432-2010"),
        (["中华人民共和国国家标准\nGB 432—86", "GB 432—93\n甲", "Gs 432—93\n乙"], "GB 432-1993"),
        (["水泵手册\n试验按 GB/T 432—2010", "GB/T 55—2001\n甲"], None),
        ([""], None),
    ],
)
def test_a_document_s_own_number(pages, expected):
    assert standard_of("\n<|endoftext|>\n".join(pages)) == expected


def test_editions_share_the_number_without_its_year():
    assert without_year("GB/T 432.1-2010") == without_year("GB/T 432.1") == "GB/T 432.1"


def test_one_edit():
    assert all(one_edit_apart("1234", other) for other in ("1234", "1284", "134", "12345"))
    assert not any(one_edit_apart("1234", other) for other in ("1243", "12", "2345"))
