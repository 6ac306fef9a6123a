"""Terms by tier, dates, and the notes that are stripped before either is weighed."""

import polars as pl
import pytest
from pydantic import ValidationError

from corpus_assets.stages.anachronisms import Anachronisms, search, terms
from corpus_assets.store.validation import validated

OLD = "The steam is led through a pipe to the cylinder, where it drives the piston.\n"
BOOK = OLD * 200


def run(text, **settings):
    stage = Anachronisms(**settings)
    measured = validated(stage.measure(pl.DataFrame({"text": [text]}), None), stage.columns)
    assert measured["chars"].to_list() == measured["text"].str.len_chars().to_list()
    decided = stage.decide(measured.drop("text", "audit"), None)
    return measured.hstack(decided).row(0, named=True)


def reason(text, **settings):
    return run(text, **settings)["reason"]


def test_an_old_book_is_left_as_it_is():
    row = run(BOOK)
    assert (row["reason"], row["text"], row["audit"], row["term_hits"]) == (None, None, [], 0)
    assert reason("") is None


def test_one_tier_1_term_drops_and_is_audited():
    row = run(BOOK + "A transistor does the work of a valve.\n" + BOOK)
    assert (row["reason"], row["detail"], row["term_hits"]) == ("anachronism", "transistor", 1)
    [entry] = row["audit"]
    assert (entry["kind"], entry["line"], entry["text"]) == ("tier_1", 201, "transistor")
    assert "work of a valve" in entry["context"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The software, and yet more software.", None),
        ("The software holds a database.", "anachronism"),
        ("The software runs on a computer.", "anachronism"),
        ("The computer reduced the digital roots for the satellite.", None),
        # A phrase and its first word count once.
        ("They spoke of nuclear power.", None),
        ("They spoke of nuclear power, and of nuclear matters.", None),
    ],
)
def test_weaker_tiers_need_company(text, expected):
    assert reason(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Two TRANSISTORS failed.",
        "The transistor’s base is thin.",
        "A tran-\nsistor failed.",
        "A tran- \r\n\r\nsistor failed.",
        "The integrated\n   circuits failed.",
        "An integrated-circuit maker.",
        "An integrated-\ncircuit maker.",
        "He studied under the G.I. Bill.",
        "He studied under the G. I. Bill.",
        "The armies of N.A.T.O. were ready.",
        "The structure of DNA is known.",
        "Both monoclonal antibodies bind.",
        "这台机器用晶体\n管制成。",
        "研究DNA的结构。",
    ],
)
def test_ways_to_write_a_term(text):
    assert reason(text) == "anachronism"


@pytest.mark.parametrize(
    "text",
    [
        "The glaser gathered laserwort.",
        "It is then integrated. Circuits of this kind are common.",
        "He waited for th e mail to come.",
        "xq ;^ l1 DNA ~~ rn| ii",
        "the dna of it, and the Dna of it",
        "Hence the angle DNA is equal to the angle RNA.",
        "CHAPTER HIV\nThe steam is led through a pipe.",
        "此为晶体，管中有水。",
    ],
)
def test_what_only_looks_like_a_term(text):
    assert run(text)["term_hits"] == 0


def test_a_term_across_two_pieces_is_found_once():
    for shift in range(-12, 3, 2):
        text = " " * (search.PIECE + shift) + "integrated circuit" + " " * 2000
        assert run(text)["term_hits"] == 1


@pytest.mark.parametrize(
    ("cutoff", "expected"),
    [(1900, "vitamin, nylon, laser"), (1930, "nylon, laser"), (1959, "laser"), (1960, None)],
)
def test_only_what_is_after_the_cutoff_counts(cutoff, expected):
    assert run("A vitamin, a thread of nylon and a laser.", cutoff=cutoff)["detail"] == expected


def test_add():
    text = "Two zorbtrons and a flux gate."
    assert run(text, add=["Zorbtron"])["detail"] == "Zorbtron"
    assert reason(text, add=[{"term": "zorbtron", "year": 1930}]) is None
    weak = [{"term": "zorbtron", "year": 1931, "tier": 2}, {"term": "flux gate", "tier": 3}]
    assert reason(text, add=weak[:1]) is None
    assert reason(text, add=weak) == "anachronism"
    assert reason("A transistor.", add=[{"term": "transistor", "tier": 3}]) is None


def test_allow():
    assert reason("Pliny praises the laser of Cyrene.", allow="Laser") is None
    assert reason("Pliny praises the laser root.", allow=["laser root"]) is None
    assert reason("The laser root, cut by a laser.", allow=["laser root"]) == "anachronism"
    assert reason("It was opened in 1954.", allow=[1954]) is None


@pytest.mark.parametrize(
    "settings", [{"add": [""]}, {"add": [{"term": "ab", "tier": 5}]}, {"allow": ["?"]}]
)
def test_refuses_settings_that_mean_nothing(settings):
    with pytest.raises(ValidationError):
        Anachronisms(**settings)


@pytest.mark.parametrize(
    "text",
    [
        "The works were opened in 1954.",
        "In 1954 engineers built a second dam.",
        "Washington, March 3, 1962. Dear Sir,",
        "It closed on 3 March 1962.",
        "(c) 1987 The Boiler Company",
        "The trade declined in the 1950s.",
        "该厂于1962年建成。",
        "该厂于一九六二年建成。",
    ],
)
def test_a_late_date_drops_a_passage(text):
    row = run(text)
    assert (row["reason"], row["date_hits"]) == ("anachronism", 1)
    assert row["detail"].startswith("dates in 19")


@pytest.mark.parametrize(
    "text",
    [
        "The works were opened in 1930.",
        "| Bars tested in | 1954 | 1962 | 1987 |",
        "May   1954   1962   1987   2001",
        "The shaft was sunk in 1954 feet of rock, and gave 0·1962 grm. in 1987.5 parts.",
        "It was found in 1954 cases, or one in 1962.",
        "The load was raised from 1950 to 1975 pounds, and was multiplied by 1936.",
        "It was described in No. 1954, p. 1962, and in Cat. 1987.",
        "The star was visible in 2000 B.C.",
        "He was born in 1821, was married in 1954, and died in 1880.",
        "The comet was seen in 1910, and will return in 1986.",
        "Transits of Venus: December 6, 1882; June 8, 2004; June 6, 2012.",
        "The bonds are due July 1, 1950, and July 1, 1960.",
        "此彗星将于1986年再现。",
        "距今2000年前已有此法。",
    ],
)
def test_numbers_that_condemn_nothing(text):
    assert reason(text) is None
    assert reason(BOOK + (text + "\n" + OLD * 5) * 5) is None


def test_a_book_needs_more_than_one_date():
    one = BOOK + "The works were opened in 1954.\n"
    assert reason(one) is None
    row = run(one + "They were enlarged in 1961, and were sold on March 3, 1962.\n")
    assert (row["reason"], row["detail"]) == ("anachronism", "dates in 1954, 1961, 1962")


def test_tier_4_strips_its_line_and_never_drops():
    row = run(f"{OLD}ISBN 0-486-12345-6\n{OLD}See www.example.org, our website.\n{OLD}")
    assert (row["reason"], row["text"], row["lines_removed"]) == (None, OLD * 3, 2)
    assert [(each["kind"], each["line"]) for each in row["audit"]] == [("tier_4", 2), ("tier_4", 4)]


def test_a_paragraph_on_one_line_loses_only_the_sentence():
    half = OLD.replace("\n", " ") * 5
    assert run(f"{half}See http://example.org/a.html for more. {half}")["text"] == half * 2


def test_notes_and_headers_condemn_nothing():
    text = (
        "The Project Gutenberg eBook of Steam\nRelease Date: March 3, 2004 [EBook #1]\n\n"
        "*** START OF THE PROJECT GUTENBERG EBOOK STEAM ***\n\n"
        f"{BOOK}\n[Transcriber's note: the HTML version, made in 2004,\nneeds a web browser.]\n\n"
        f"{BOOK * 5}It is hot. [Transcriber's note: checked on the internet.] It is wet.\n{BOOK}\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK STEAM ***\n\nBeware of a computer virus.\n"
    )
    row = run(text)
    assert (row["reason"], row["term_hits"], row["lines_removed"]) == (None, 0, 8)
    assert row["text"].split() == f"{BOOK * 6} It is hot. It is wet. {BOOK}".split()
    lines = text.split("\n")
    assert all(each["text"] in lines[each["line"] - 1] for each in row["audit"])
    assert reason(text.replace("It is wet.", "It is a transistor.")) == "anachronism"


def test_the_list_is_long_and_covers_every_decade():
    listed = terms.built_in()
    assert len({each.term.lower() for each in listed}) == len(listed) > 500
    assert {each.tier for each in listed} == {1, 2, 3, 4}
    assert {each.year // 10 for each in listed} == set(range(186, 203))


def test_every_tier_1_term_can_be_found():
    names = [each.term for each in terms.built_in() if each.tier == 1]
    texts = pl.DataFrame({"text": [f"They spoke of the {name} all day." for name in names]})
    found = Anachronisms(cutoff=1800).measure(texts, None)["anachronisms"]
    assert [name for name, each in zip(names, found, strict=True) if each != name] == []


def test_a_change_to_the_list_measures_again(tmp_path, monkeypatch):
    before = Anachronisms().depends_on(None)
    (tmp_path / "terms.csv").write_bytes(terms.LIST.read_bytes() + b"zorbtron,1999,1,\n")
    monkeypatch.setattr(terms, "LIST", tmp_path / "terms.csv")
    assert Anachronisms().depends_on(None) != before
