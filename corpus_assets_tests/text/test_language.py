import polars as pl
import pytest

from corpus_assets.text.language import detect
from corpus_assets_tests.languages import NOTES


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("水泵每月检查一次密封圈", "chinese"),
        ("圖書館週末延長開放時間", "chinese"),
        ("用 kubectl apply 部署 Deployment 之后，检查 Pod 的状态是否为 Running。", "chinese"),
        ("The sign over the gate reads 图书馆, which is the usual word for a library.", "english"),
        ("ok", "english"),
        ("The pump \x00 is checked \ufffe monthly.", "english"),
        ("La bibliothèque reste ouverte plus longtemps le samedi et le dimanche.", "french"),
        ("図書館は週末に開館時間を延長します。", "japanese"),
        ("Насос проверяют раз в месяц, а уплотнение меняют каждую весну.", "russian"),
        ("国立図書館本館耐震補強工事実施期間中は閲覧室利用時間を短縮。", "japanese"),
        ("國立圖書館은 週末 開館時間을 延長한다.", "korean"),
        ("这家店的招牌写着“美味の小屋”，其实老板是本地人。", "chinese"),
        ("韩语里“图书馆”写作도서관，发音和汉语有些相似，很容易记住。", "chinese"),
        ("Let α, β and γ be angles: α + β + γ = π, so γ = π − α − β.", "english"),
        ("The word for a library is библиотека, and it is on the sign over the gate.", "english"),
        ("ⴰⵣⵓⵍ ⴼⵍⵍⴰⵡⵏ", "other"),
        ("12 + 5", None),
        (None, None),
    ],
)
def test_detection(text, language):
    assert detect(pl.Series([text], dtype=pl.String)).to_list() == [language]


def test_addresses_code_and_formulas_do_not_make_chinese_english():
    latin = [
        "https://downloads.example.org/releases/stable/linux/package-manager-tools.tar.gz\n" * 4,
        "$$\\mathbf{s}_t = \\rho \\mathbf{s}_{t-1} + \\left(1 - \\rho\\right) \\mathbf{g}$$\n" * 5,
        "```python\n" + "result = compute_the_average(values, weights)\n" * 120 + "```\n",
    ]
    texts = [f"{each}\n按照上面的方法操作就可以了。" for each in latin]
    quoting = "The pump is called 水泵 in the manual, which you can fetch from " + latin[0]
    assert detect(pl.Series([*texts, quoting])).to_list() == ["chinese"] * 3 + ["english"]


@pytest.mark.parametrize("language", NOTES)
def test_prose_decides_among_code_and_links(language):
    code = (
        "```python\n" + "# check the pump and then return all of the results\nrun()\n" * 90 + "```"
    )
    links = "https://downloads.example.org/releases/stable/linux/the-pump-tools.tar.gz\n" * 9
    texts = [NOTES[language], f"{code}\n\n{NOTES[language]}", f"{links}{NOTES[language]}"]
    assert detect(pl.Series(texts)).to_list() == [language] * 3


@pytest.mark.parametrize("language", NOTES)
def test_a_quotation_does_not_take_a_text_from_english(language):
    text = f"{NOTES['english']} {NOTES[language]} {NOTES['english']}"
    assert detect(pl.Series([text])).to_list() == ["english"]


def test_what_is_too_short_to_tell_goes_to_a_listed_language():
    texts = pl.Series(["Ja, gut", "東京駅", "Да"])
    assert detect(texts).to_list() == ["english", "chinese", "other"]
    listed = ["german", "japanese", "russian"]
    assert detect(texts, listed).to_list() == listed
    assert detect(pl.Series([NOTES["french"], NOTES["chinese"]]), listed).to_list() == [
        "french",
        "chinese",
    ]
