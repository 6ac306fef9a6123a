"""Which spellings of a text are copies of it, and which are other texts."""

import random
import unicodedata

import pytest

from corpus_assets_tests.project import english

CHINESE = "长江边的小学共有12名学生，门前种着黄瓜。"
ENGLISH = "The office café filed its first report."


@pytest.mark.parametrize(
    ("text", "other"),
    [
        (CHINESE, "長江邊的小學共有１２名學生,門前種著黃瓜."),
        (CHINESE, "⻓江边的⼩学共有12名学⽣，⻔前种着⻩⽠。"),
        ("大家都说卫生很好。", "大家都説衞生很好。"),
        (ENGLISH, "The oﬃce café ﬁled its ﬁrst re\u00adport.\u200b"),
        (ENGLISH, unicodedata.normalize("NFD", ENGLISH)),
    ],
)
def test_other_forms_are_copies(project, text, other):
    project.write("data/a.jsonl", [text, other])
    assert project.recipe("dedup").build().reasons == [None, "duplicate_text"]


def test_signs_operators_and_powers_keep_texts_apart(project):
    texts = ["Lows: -12, -15, -9, -11, -14, -8", "Lows: 12, 15, 9, 11, 14, 8", "10³ kg", "103 kg"]
    texts += ["Now find A ∪ B for both sets", "Now find A ∩ B for both sets"]
    for gap in ("", " "):
        steps = (gap.join(["a", sign, "b"]) for sign in ("+", "-", "*", "/", "<", ">", "&&", "=="))
        texts += [
            f"def f{len(gap)}(a, b):\n    if {step}:\n        return {step}" for step in steps
        ]
    project.write("data/a.jsonl", texts)
    assert project.recipe("dedup").build().texts == texts


def scanned(text, seed):
    rng = random.Random(seed)
    return " ".join(word[::-1] if rng.random() < 0.07 else word for word in text.split())


def test_two_noisy_scans_are_one_book_and_books_that_share_much_are_not(project):
    first, second, third = (english(n, 2000) for n in range(3))
    phrases = [english(n, 8) for n in range(10, 40)]
    formulaic = [" ".join(random.Random(n).choices(phrases, k=400)) for n in range(2)]
    books = [scanned(first + second, 1), scanned(first + second, 2), first + third, first]
    project.write("data/a.jsonl", [*books, *formulaic])
    assert not any(project.recipe("dedup").build().reasons)
    project.recipe({"dedup": {"by": ["text", "near", "scan"]}}).build()
    assert project.reasons == [None, "duplicate_near", None, None, None, None]
