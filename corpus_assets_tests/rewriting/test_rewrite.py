import json
import re

import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.llm import cache
from corpus_assets_tests.fake_vllm import MODEL, completion, error
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.rewriting.llm import rewriting
from corpus_assets_tests.selection.topics import about

PUMP = "The pump moves 40 litres of water in a minute, and it has to be cleaned in the spring."


def test_a_rewrite_replaces_the_text_and_says_what_wrote_it(project, vllm, capsys):
    project.write("data/a.jsonl", [{"id": "pump", "text": PUMP}])
    stage = rewriting(vllm, lambda text: f"Sure! Here is the rewritten text:\n\nIn short: {text}")
    project.recipe(stage(style="faq")).build()
    row = project.kept.row(0, named=True)
    assert (row["id"], row["text"]) == ("pump", f"In short: {PUMP}")
    assert (row["rewrite_model"], row["rewrite_style"]) == (MODEL, "faq")
    assert not {"response_format", "seed"} & vllm.requests[0].keys()
    card = (project.export / "README.md").read_text()
    assert "has synthetic text" in card and "- synthetic" in card and "Judge" not in card
    assert json.loads((project.export / "dataset_info.json").read_text())["synthetic"]
    assert project.corpus("why", "pump") == 0 and "In short" in capsys.readouterr().out


@pytest.mark.parametrize("language", ["english", "chinese"])
def test_a_long_document_goes_in_pieces_and_is_whole_again(project, vllm, language):
    text = "\n\n".join(about("engines", n, language, 30) for n in range(60))
    project.write("data/a.jsonl", [text])
    stage = rewriting(vllm, lambda piece: piece.upper())
    project.recipe(stage(piece_chars=1000), languages=[language]).build()
    assert project.texts == [text.upper()]
    sizes = [len(each["messages"][1]["content"].encode()) for each in vllm.requests]
    assert len(sizes) > 8 and max(sizes) < 1250 and min(sizes) > 200


def test_an_echo_gives_the_document_back_exactly_and_is_warned_of(project, vllm):
    code = (
        "def run():\n"
        + "".join(f"    {english(n, 4)} <think> [INST]\n" for n in range(60))
        + "    end"
    )
    texts = [code, *(english(n, 400) for n in range(4))]
    project.write("data/a.jsonl", texts)
    stage = rewriting(vllm, lambda piece: piece)
    assert project.recipe(stage(piece_chars=500)).build().texts == texts
    assert not project.check("rewrite", "restated").passed
    project.recipe(stage(piece_chars=500), {"rules": {"max": {"rewrite.copied": 0.8}}})
    assert project.build().texts == []


@pytest.mark.parametrize(
    ("reply", "reason", "detail"),
    [
        (completion(PUMP, "length"), "cut_off", "token limit"),
        (PUMP + " It is a very good pump for all gardens." * 4, "repetitive", "4 times"),
        (
            "这台水泵每分钟输送40升水，每年春天都需要清洗一次。",
            "wrong_language",
            "Chinese, not English",
        ),
        ("A pump.", "too_short", "length_ratio 0.08"),
        ("", "too_short", "length_ratio 0"),
        (PUMP.replace("40", "45"), "new_number", "45 litres"),
        (PUMP.replace("litres", "gallons"), "new_unit", "40 litres"),
        ("I'm sorry, but I cannot rewrite this text for you as asked.", "refused", "cannot"),
    ],
)
def test_a_bad_rewrite_is_rejected_and_not_asked_for_again(project, vllm, reply, reason, detail):
    project.write("data/a.jsonl", [PUMP])
    stage = rewriting(vllm, lambda _: reply)
    project.recipe(stage()).build()
    assert project.reasons == [reason] and detail in project.ledger["detail"][0]
    project.write("data/b.jsonl", [PUMP])
    assert project.build().reasons == [reason] * 2 and len(vllm.requests) == 1


def test_one_bad_piece_rejects_the_document_until_its_fault_is_allowed(project, vllm):
    project.write(
        "data/a.jsonl", ["\n\n".join([english(1, 100), english(2, 100), english(3, 100)])]
    )
    stage = rewriting(vllm, lambda piece: piece + " 77" * (piece == english(2, 100)))
    project.recipe(stage(piece_chars=800)).build()
    assert project.ledger["detail"][0] == "piece 2 of 3: its source lacks “77”"
    assert project.recipe(stage(piece_chars=800, allow="new_number")).build().reasons == [None]
    assert len(vllm.requests) == 3


def test_pieces_are_stored_as_they_come_and_only_the_missing_are_asked_again(project, vllm):
    project.write("data/a.jsonl", ["\n\n".join([english(1, 100), english(2, 100)])])
    stage = rewriting(vllm, lambda piece: error(500, "x") if piece == english(2, 100) else piece)
    project.recipe(stage(piece_chars=800, retries=0)).build()
    assert project.check("rewrite", "answers").blocks
    rewriting(vllm)
    vllm.requests.clear()
    assert project.build().texts == [f"{english(1, 100)}\n\nPut simply, {english(2, 100)}"]
    assert len(vllm.requests) == 1


def test_a_small_context_shortens_the_reply_limit_and_never_the_text(project, vllm):
    project.write("data/a.jsonl", [english(1, 60), english(2, 300)])
    stage = rewriting(vllm)

    def refuse(request):
        if "max_tokens" in request:
            return error(
                400, "max_tokens=2048cannot be greater than max_model_len=512.", "max_tokens"
            )
        if len(request["messages"][1]["content"]) > 1000:
            return error(400, "This model's maximum context length is 512 tokens.", "input_tokens")

    vllm.refuse = refuse
    project.recipe(stage(max_no_answer=1, retries=0)).build()
    assert project.texts == [f"Put simply, {english(1, 60)}"]
    assert "lower `piece_chars`" in project.ledger["detail"][1]


@pytest.mark.parametrize(("opening", "passed"), [("In today's world, ", False), ("", True)])
def test_a_check_warns_when_many_begin_alike(project, vllm, opening, passed):
    project.write("data/a.jsonl", [english(n) for n in range(12)])
    stage = rewriting(vllm, lambda text: f"**Question 1:** {opening}{text}")
    project.recipe(stage()).build()
    check = project.check("rewrite", "varied_openings")
    assert (check.passed, check.blocking) == (passed, False) and len(project.kept) == 12


def test_a_translation_is_filed_under_its_new_language(project, vllm):
    translated = "这台水泵每分钟输送40升水，到了春天需要清洗。"
    untranslated = "The lake is cold in the winter, and nobody swims in it until the spring."
    project.write("data/a.jsonl", [PUMP, chinese(1), untranslated])
    stage = rewriting(vllm, lambda text: translated if text == PUMP else text)
    project.recipe(stage(style="translate", to="zh"))
    project.path.write_text(project.path.read_text().replace("languages:\n- english\n", ""))
    assert project.build().reasons == [None, None, "wrong_language"]
    assert project.kept.select("text", "language", "rewrite_style").rows() == [
        (translated, "chinese", "translate"),
        (chinese(1), "chinese", None),
    ]
    assert "into Chinese" in vllm.requests[0]["messages"][0]["content"]


def test_diff_and_judge_try_forecast_the_requests(project, vllm, capsys):
    project.write(
        "data/a.jsonl", [f"{english(n, 100)}\n\n{english(n + 9, 100)}" for n in range(1, 7)]
    )
    stage = rewriting(vllm)
    project.recipe().build().recipe(stage(piece_chars=800))
    assert project.corpus("diff") == 0 and not vllm.requests
    assert "at most 12" in capsys.readouterr().out
    assert project.corpus("judge try", "--documents", "2") == 0 and len(vllm.requests) == 4
    printed = capsys.readouterr().out
    assert "requests: 12," in printed and "Put simply" in printed


@pytest.mark.parametrize(
    ("before", "settings", "words"),
    [
        ([], {"prompt": "Say it again."}, "either a `style`"),
        ([], {"style": "translate"}, "needs `to`"),
        ([], {"style": "translate", "to": "chinese"}, "Take `languages` out"),
        (["rules"], {"style": "translate", "to": "english"}, "has to come first"),
    ],
)
def test_wrong_settings_are_refused(project, vllm, before, settings, words):
    project.write("data/a.jsonl", [PUMP])
    with pytest.raises(CorpusError, match=re.escape(words)):
        project.recipe(*before, rewriting(vllm)(**settings)).build()


def test_long_answers_are_read_from_their_files_and_asked_again_if_one_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FULL_BYTES", 5000)
    answers = {cache.key_of(str(n)): {"text": english(n, 400)} for n in range(6)}
    written = cache.VerdictCache(tmp_path)
    for key, answer in answers.items():
        written.put(key, answer)
    written.flush()
    opened = cache.VerdictCache(tmp_path)
    assert written.get_all([*answers]) == opened.get_all([*answers]) == [*answers.values()]
    next(tmp_path.iterdir()).unlink()
    assert written.get_all([*answers]) == opened.get_all([*answers]) == [None] * 6
    opened.put(key, answer)
    opened.flush()
    assert cache.VerdictCache(tmp_path).get(key) == answer
