from collections import defaultdict

import pytest

from corpus_assets.stages.rewrite.figures import new_quantities
from corpus_assets.stages.rewrite.number_words import value_of
from corpus_assets.stages.rewrite.tidying import tidied
from corpus_assets_tests.rewriting.planted import pairs, spoilt, verdict


def test_faithful_rewrites_pass_and_planted_faults_do_not():
    every, caught = pairs(), defaultdict(list)
    assert len([pair for pair in every if verdict(pair, pair["rewrite"])[0]]) < 3
    for pair in every:
        for fault, text in spoilt(pair, every):
            caught[fault].append(verdict(pair, text)[0] is not None)
    assert len(caught) == 5 and all(sum(each) > 0.9 * len(each) for each in caught.values())


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("twenty-five", 25),
        ("three hundred and six", 306),
        ("two million five hundred thousand", 2_500_000),
        ("十五", 15),
        ("一百零五", 105),
        ("三万五", 35_000),
        ("两亿三千万", 230_000_000),
        ("二〇二四", 2024),
        ("三点五万", 35_000),
    ],
)
def test_number_words(words, value):
    assert value_of(words) == value


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("It costs $1,200.50.", "The price is 1200.5 dollars."),
        ("共有3.5万人参加，增长百分之十二。", "35,000 people came, a rise of 12%."),
        ("Sales were £2.5m.", "销售额为250万英镑。"),
        ("It weighs twelve kilograms.", "Its weight is 12 kg."),
        ("重５０千克，长３ｍ。", "重量为五十公斤，长度为3米。"),
        ("Use 5-10 mg.", "Use between 5 mg and 10 mg."),
        ("| Mass (kg) |\n| 70 |", "The mass is 70 kg."),
        ("On 3 March 2021 at 3 pm.", "2021年3月3日15:00。"),
        ("She was aged 45.", "She was 45 years old."),
        ("The room has 20 square metres.", "The room has 20 m²."),
        ("面積為兩萬平方公里。", "面积为2万平方公里。"),
        ("It began in the 1990s.", "始于20世纪90年代。"),
        (
            "Mix it well.",
            "1. Mix it.\n2) Rest.\n**Q3:** Why?\nStep 4: (5) Two reasons.\n## 2.1 End",
        ),
        ("要小心。", "问题1：千万要小心，万一出错十分危险，一度有两三天不能用。"),
        ("Die Höhe ist 1.250,5 m, etwa 3,5 mal mehr.", "Sie ist 3,5 mal mehr: 1.250,5 m."),
        ("A quarter agreed, or 0.25 of them.", "25% agreed."),
        (
            "新冠疫情期间，96年成立的公司有三四个人。",
            "In COVID-19, the 1996 firm had 3-4 P2P staff.",
        ),
        ("A teenager added 1½ cups.", "一个十几岁的孩子加了1.5杯。"),
        ("总价壹佰贰拾万元，耗银三万六千两。", "总价120万元，耗银3.6万两。"),
        (
            "It took half a million tons in three 8-hour days.",
            "500,000 tons, three eight-hour days.",
        ),
        ("| People (millions) |\n| 3.1 |", "There are 3.1 million."),
        ("Between 2 and 3 million came.", "Between 2 million and 3 million came."),
    ],
)
def test_the_same_quantity_in_other_words_is_not_new(source, rewrite):
    assert new_quantities(rewrite, source) == (None, None)


@pytest.mark.parametrize(
    ("source", "rewrite", "kind"),
    [
        ("Use A4 paper.", "Use A5 paper.", 0),
        ("It took 3 days.", "It took 4 days.", 0),
        ("It took three years.", "It took five years.", 0),
        ("It has 2.5 kg.", "It has 25 kg.", 0),
        ("It has 2.5 kg.", "It has 5 kg.", 0),
        ("About 1,200 came.", "About 200 came.", 0),
        ("It cost 3 million.", "It cost 3 billion.", 0),
        ("投资3亿元。", "投资3万元。", 0),
        ("增长了15%。", "增长了百分之五十。", 0),
        ("Many came.", "Seventy people came.", 0),
        ("It was built long ago.", "1995. It was built then.", 0),
        ("It is 10⁶ times more.", "It is 106 times more.", 0),
        ("Take 5 mg with 200 g of food.", "Take 5 g with food.", 1),
        ("It boils at 100 °C.", "It boils at 100 °F.", 1),
        ("全长42公里。", "全长42英里。", 1),
        ("It costs $30.", "It costs €30.", 1),
        ("售价30元。", "It costs 30 dollars.", 1),
        ("The limit is 50.", "The limit is 50 kg.", 1),
        ("Wait 10 minutes.", "Wait 10 seconds.", 1),
        ("It gives 5 mW.", "It gives 5 MW.", 1),
    ],
)
def test_a_changed_number_or_unit_is_found(source, rewrite, kind):
    assert new_quantities(rewrite, source)[kind]


@pytest.mark.parametrize(
    "wrapped",
    [
        "Sure! Here is the rewritten text:\n\n{}",
        "Certainly!\n\nHere's a FAQ based on the document:\n---\n{}",
        "Here is the passage in textbook style.\n\n{}",
        "**Translation:** {}",
        "好的，以下是改写后的内容：\n{}",
        "以下是根据原文整理的问答：\n\n{}\n\n希望以上内容对您有所帮助！",
        "<think>Short.</think>\n```markdown\n{}\n```",
        "<document-0123456789abcdef>\n{}\n</document-0123456789abcdef>",
        "{}\n\n---\nLet me know if you need any changes!",
    ],
)
def test_the_models_remarks_are_taken_off(wrapped):
    assert (
        tidied(wrapped.format("Water boils.\nIce melts."), "Water.") == "Water boils.\nIce melts."
    )


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Here are the steps:\nMix.", "Mix."),
        ("Of course, water boils.\nIce melts.", "Water."),
        ("以下是常见的故障：\n漏水。", "漏水。"),
        ("The following is true of this version of the pump: it leaks.", "It leaks."),
        ("Here is the translation of the poem:\nRain.", "以下是这首诗的译文：\n雨。"),
        ("Dear all.\nLet me know if you need more time.", "Hi. Let me know if you need more time."),
        ("```\nx = 1\n```", "```\nx = 1\n```"),
    ],
)
def test_what_belongs_to_the_text_is_left(text, source):
    assert tidied(text, source) == text


def test_a_source_that_repeats_itself_or_holds_code_does_not_spoil_its_rewrite():
    song = "Row the boat along the quiet river.\n" * 6 + "| no " * 12 + "-" * 40
    code = "```python\nfor each in range(len(rows)):\n    print(rows[each])\n```"
    for text, language in ((song, "english"), (code, "chinese")):
        assert (
            verdict({"source": text, "style": "translate", "language": language}, text)[0] is None
        )
