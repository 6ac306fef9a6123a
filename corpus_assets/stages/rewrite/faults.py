"""What can be wrong with a piece's rewrite. Each test gives its finding in words, or None."""

import re
from collections import Counter
from typing import Any, Literal

import polars as pl

from corpus_assets.core.languages import LANGUAGES
from corpus_assets.stages.rewrite.figures import new_quantities
from corpus_assets.text.language import detect
from corpus_assets.text.protected import prose_of

# In order: a rewrite with several faults is rejected for the first.
KINDS = {
    "cut_off": "The reply ended at its token limit",
    "refused": "The model declined, or spoke of the task instead",
    "repetitive": "What it repeats more than its source does",
    "wrong_language": "The language that it is in, if not the one asked for",
    "new_number": "A number that its source lacks",
    "new_unit": "A unit that its source lacks, or has with no such number",
}
Allowed = Literal["refused", "repetitive", "wrong_language", "new_number", "new_unit"]

DENSE = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # a character of these is worth three letters
DENSE_CHAR, WORD = re.compile(f"[{DENSE}]"), re.compile(rf"[{DENSE}]|[^\W{DENSE}]+")
SENTENCE = re.compile(r"(?:[^\n.!?。！？]|\.(?=\S))+")
LOOP = re.compile(r"(.{1,40}?)\1{7,}", re.DOTALL)
OPENING = 400
REFUSAL = re.compile(
    r"^(?:(?:I['’]m|I am) sorry|I apologi[sz]e|sorry|unfortunately|as an AI[^,]{0,30})?[,.]? *"
    r"(?:but )?I(?: can(?:not|['’]t)|(?:['’]m| am) (?:unable|not able) to| won['’]t) "
    r"(?:help|assist|rewrite|translate|fulfil|comply|provide|complete|do that)"
    r"|^(?:很|非常)?(?:抱歉|对不起|作为[^，,]{0,12}(?:AI|人工智能|模型|助手))[，,][^。]{0,12}我(?:无法|不能)",
    re.IGNORECASE,
)
# The model speaks of the request, or repeats its instructions.
ABOUT_THE_TASK = re.compile(
    r"(?:document|text) (?:that )?you(?:['’]ve| have)? (?:provided|gave|sent|shared)[^.]{0,30}"
    r"(?:does not|doesn['’]t|is empty|is incomplete|appears to be)|you forgot to (?:include|attach)"
    r"|please (?:provide|paste|share) (?:the|a) (?:full |complete )?(?:document|text)"
    r"|text has been rewritten|The user's message is the document"
    r"|[您你](?:所)?提供的(?:文档|文本|内容)[^。]{0,16}(?:无法|不完整|为空|不足)|请提供[^。]{0,12}(?:文档|原文)",
    re.IGNORECASE,
)
RUN_WORDS = 10
# A rewrite is repetitive if this much more of it than of its source is in runs seen before.
REPEATED_SHARE = 0.3
SENTENCE_LENGTH, SENTENCE_TIMES = 25, 3
FEWEST_LETTERS, END_LENGTH = 30, 80
MARKUP, SENTENCE_END = re.compile(r"[`|$=]|://"), re.compile(r"[a-z]{2}[.?!](?:\s|$)|[。？！]")


def of_pieces(
    sources: list[str],
    texts: list[str],
    replies: list[dict[str, Any]],
    language: str,
    is_asked_for: bool,
) -> list[dict[str, Any]]:
    """Unless `language` was asked for, a piece may also stay in the language that it came in."""
    before, after = (_languages(each, language) for each in (sources, texts))
    found = []
    for source, text, reply, was, now in zip(sources, texts, replies, before, after, strict=True):
        number, unit = new_quantities(text, source, now[0][1] or language, was[0][1] or language)
        fitting = {language, None, *([] if is_asked_for else (name for _, name in was))}
        foreign = (_language(part, name, language) for part, name in now if name not in fitting)
        runs = _runs(text)
        found.append(
            {
                "cut_off": _cut(text, source, reply),
                "refused": "the server filtered it"
                if reply.get("filtered")
                else _refusal(text, source),
                "repetitive": _repetition(text, source),
                "wrong_language": next(filter(None, foreign), None),
                "new_number": number,
                "new_unit": unit,
                "length_ratio": round(length_of(text) / length_of(source), 4),
                "copied": sum(map(set(_runs(source)).__contains__, runs)) / max(1, len(runs)),
            }
        )
    return found


def _languages(texts: list[str], language: str) -> list[list[tuple[str, Any]]]:
    """For each text: itself and its end, since a model may slip into another language on its way.
    Each comes with its language. The whole stands in for an end that is short or is no prose."""
    ends = [text[-len(text) // 3 :] for text in texts]
    ends = [
        end
        if length_of(end) >= END_LENGTH and not MARKUP.search(text) and SENTENCE_END.search(end)
        else text
        for text, end in zip(texts, ends, strict=True)
    ]
    found = detect(pl.Series([*texts, *ends], dtype=pl.String), [language]).to_list()
    whole, last = zip(texts, found, strict=False), zip(ends, found[len(texts) :], strict=True)
    return [list(pair) for pair in zip(whole, last, strict=True)]


def _cut(text: str, source: str, reply: dict[str, Any]) -> str | None:
    if text.startswith("<think>") and "<think>" not in source:
        return "the reply ended inside the model's thoughts"
    return "the reply ended at its token limit" if reply.get("cut") else None


def length_of(text: str) -> int:
    """In letters, so that a translation is about as long as its source."""
    return len(" ".join(text.split())) + 2 * len(DENSE_CHAR.findall(text))


def _refusal(text: str, source: str) -> str | None:
    for pattern, words in ((REFUSAL, "it begins"), (ABOUT_THE_TASK, "it says")):
        if (found := pattern.search(text[:OPENING])) and not pattern.search(source):
            return f"{words} “{found[0]}”"
    return None


def _language(text: str, found: str, wanted: str) -> str | None:
    """Code, a table of figures or a few words are in no language that can be told."""
    if length_of("".join(filter(str.isalpha, prose_of(text)))) < FEWEST_LETTERS:
        return None
    title = LANGUAGES[found].title if found in LANGUAGES else "an unknown language"
    return f"it is in {title}, not {LANGUAGES[wanted].title}"


def _repetition(text: str, source: str) -> str | None:
    sentence, times = _commonest_sentence(text)
    if times >= SENTENCE_TIMES and times > _commonest_sentence(source)[1] + 1:
        return f"it says “{sentence[:60]}” {times} times"
    if (loop := _loop(text)) and not _loop(source):
        return f"it loops on “{loop}”"
    if (share := _repeated_share(text)) > REPEATED_SHARE + _repeated_share(source):
        return f"{share:.0%} of it repeats what it has said before"
    return None


def _commonest_sentence(text: str) -> tuple[str, int]:
    sentences = (each.strip() for each in SENTENCE.findall(text))
    counts = Counter(s for s in sentences if length_of("".join(WORD.findall(s))) >= SENTENCE_LENGTH)
    return counts.most_common(1)[0] if counts else ("", 0)


def _loop(text: str) -> str | None:
    """Rules, dot leaders and a table's equal cells repeat too, and are no loops."""
    units = (match[1].strip() for match in LOOP.finditer(text))
    return next((each for each in units if any(map(str.isalpha, each)) and "|" not in each), None)


def _runs(text: str) -> list[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return list(zip(*(words[start:] for start in range(RUN_WORDS)), strict=False))


def _repeated_share(text: str) -> float:
    runs = _runs(text)
    return 1 - len(set(runs)) / len(runs) if runs else 0
