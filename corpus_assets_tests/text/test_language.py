import polars as pl
import pytest

from corpus_assets.text.language import detect


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("水泵每月检查一次密封圈", "chinese"),
        ("圖書館週末延長開放時間", "chinese"),
        ("用 kubectl apply 部署 Deployment 之后，检查 Pod 的状态是否为 Running。", "chinese"),
        ("The sign over the gate reads 图书馆, which is the usual word for a library.", "english"),
        ("ok", "english"),
        ("The pump \x00 is checked \ufffe monthly.", "english"),
        ("La bibliothèque reste ouverte plus longtemps le samedi et le dimanche.", "other"),
        ("図書館は週末に開館時間を延長します。", "other"),
        ("Насос проверяют раз в месяц.", "other"),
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
