"""`language_id` keeps a partition's language, and says which other it found."""

import pytest

from corpus_assets_tests.languages import NOTES

ENGLISH = "The library stays open longer on Saturdays, and the reading room has new lamps. "
FRENCH = "La bibliothèque reste ouverte plus longtemps le samedi, et la salle est bien éclairée. "
CHINESE = "图书馆周末延长开放时间，阅览室也换上了新的台灯。"
TRADITIONAL = "圖書館週末延長開放時間，閱覽室也換上了新的檯燈。"
TECHNICAL = (
    "用 kubectl apply --filename deployment.yaml 部署 Deployment 后，若 Pod 处于 "
    "CrashLoopBackOff，日志里会有 the container failed to start because the image was not found。"
)
JAPANESE = "図書館は週末に開館時間を延長します。閲覧室には新しい照明があります。"
KOREAN = "도서관은 주말에 더 오래 문을 열고, 열람실에는 새 조명이 있습니다."
RUSSIAN = "Библиотека по субботам работает дольше, а в читальном зале появились новые лампы."
TOO_SHORT = ["Merci bien", "ok", "12 + 5 = 17", "好的", "\x00\ufffe."]


def found(project, language, texts, **settings):
    project.write("data/a.jsonl", texts)
    project.recipe({"language_id": settings}, languages=[language]).build()
    assert set(project.reasons) <= {None, "other_language"}
    return [detail and detail.split(";")[0] for detail in project.ledger["detail"]]


@pytest.mark.parametrize(
    ("language", "staying", "going"),
    [
        ("chinese", [CHINESE, TRADITIONAL, TECHNICAL], {"English": ENGLISH * 2 + "图书馆"}),
        ("english", [ENGLISH, ENGLISH + "图书馆\x00", ENGLISH * 9 + FRENCH], {"Chinese": CHINESE}),
    ],
)
def test_other_languages_go_by_name(project, language, staying, going):
    going = going | {"Japanese": JAPANESE, "Korean": KOREAN, "French": FRENCH, "Russian": RUSSIAN}
    staying = staying + TOO_SHORT
    expected = [None] * len(staying) + list(going)
    assert found(project, language, [*staying, *going.values()]) == expected


def test_a_long_document_is_judged_on_more_than_its_opening(project):
    texts = [ENGLISH * 100 + FRENCH * 500, FRENCH * 100 + ENGLISH * 500]
    assert found(project, "english", texts) == ["French", None]


@pytest.mark.parametrize("language", ["japanese", "korean", "thai", "hindi", "german"])
def test_any_language_can_be_the_one_that_stays(project, language):
    texts = [NOTES[language], f"{NOTES[language]} kubectl apply deployment", ENGLISH * 3, FRENCH]
    assert found(project, language, texts) == [None, None, "English", "French"]


@pytest.mark.parametrize(
    ("languages", "text"),
    [
        (
            ["croatian", "bosnian", "serbian"],
            "Rijeka je nakon sedam dana kiše narasla za dva metra, pa su radnici otvorili branu.",
        ),
        (
            ["indonesian", "malay"],
            "Air sungai naik dua meter setelah hujan, dan para pekerja membuka pintu air lama itu.",
        ),
        (
            ["norwegian", "danish"],
            "Det er en stor dag for os alle, og vi har et godt hus med en lille have ved en skole.",
        ),
    ],
)
def test_a_close_relative_is_no_other_language_on_weak_evidence(project, languages, text):
    for language in languages:
        assert found(project, language, [text, FRENCH]) == [None, "French"]


def test_the_bound_can_move(project):
    texts = [ENGLISH * 10 + CHINESE * 3]
    assert found(project, "english", texts) == [None]
    assert found(project, "english", texts, min_share=0.9) == ["Chinese"]
    assert project.ledger["detail"][0].endswith("% is English")
