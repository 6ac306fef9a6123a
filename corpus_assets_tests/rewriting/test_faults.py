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
        ("It was -5 °C, and prices moved by -3%.", "At 5 degrees below zero, prices fell by 3%."),
        (
            "Keep it at 2-8 °C for four decades, at 9 km/h.",
            "2°C-8°C for 40 years, at 9 km per hour.",
        ),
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
    assert new_quantities(rewrite, source, "english", "english") == (None, None)


@pytest.mark.parametrize(
    ("source", "rewrite", "kind"),
    [
        ("Take 1,500 mg.", "Take 1.5 mg.", 0),
        ("Take 0.125 mg.", "Take 125 mg.", 0),
        ("Take 0.5 mg.", "Take 50 mg.", 0),
        ("Keep it at -5 °C.", "Keep it at 5 °C.", 0),
        ("It costs $1,200.", "It costs $1,200k.", 0),
        ("合格率为85%。", "九成合格。", 0),
        ("It flies at 50 km/h.", "It flies at 50 km/s.", 1),
        ("每分钟输送40升。", "每小时输送40升。", 1),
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
    assert new_quantities(rewrite, source, "english", "english")[kind]


def test_a_decimal_comma_is_read_where_the_language_has_one():
    german, english = "Es sind 1.250,5 m, also 3,5 mal mehr.", "It is 1,250.5 m, or 3.5 times more."
    assert new_quantities(german, english, "german", "english") == (None, None)
    assert new_quantities(english, german, "english", "german") == (None, None)
    assert new_quantities(german.replace("3,5", "35"), english, "german", "english")[0]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("<think>\n让我想一想，这台水泵需要怎样说明才清楚。", "cut_off"),
        ("您提供的文档内容不完整，无法改写，请您检查之后再发送一次。", "refused"),
        ("It looks like you forgot to include the document that I should rewrite.", "refused"),
        (
            "这台水泵用来给花园供水，使用以前应当仔细检查外壳和电线，发现破损就不能再用，"
            "并且要请人来修理。"
            "The pump has to be cleaned in the spring, before it is used again. It should be kept "
            "in a dry place for the winter, and it must never be run without any water in it, "
            "since that would ruin it.",
            "wrong_language",
        ),
    ],
)
def test_a_reply_that_is_no_rewrite_is_rejected(reply, reason):
    pair = {"source": "水泵每年春天清洗，冬天存放在干燥处。", "style": "faq", "language": "chinese"}
    assert verdict(pair, reply)[0] == reason


@pytest.mark.parametrize(
    "wrapped",
    [
        "Sure! Here is the rewritten text:\n\n{}",
        "Certainly!\n\nHere's a FAQ based on the document:\n---\n{}",
        "Here is the passage in textbook style.\n\n{}",
        "**Translation:** {}",
        "Based on the provided document, here are some questions and answers:\n{}",
        "{}\n(Note: I kept all numbers as in the original.)",
        "{}\n（注：以上内容根据原文改写。）",
        "< passage-1b493877b903872c>\n{}<|im_end|>\n<|im_start|>user\nthanks",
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
