"""Tells from a table's first rows which columns make its text, and which to carry."""

import re
from collections.abc import Mapping

import polars as pl

from corpus_assets.readers.chats import CHAT_COLUMNS
from corpus_assets.readers.fields import ID_FIELDS
from corpus_assets.sources.readings import ALWAYS_CARRIED
from corpus_assets.text.personal import KINDS, redacted_column

# Each column's first values, as text.
Head = Mapping[str, pl.Series]

BODY = ("text", "content", "body", "正文", "内容")
# The parts of an exchange, in the order in which they are read. A name matches by any of its words.
ROLES = {
    "context": r"context|passage|background|history|材料|背景",
    "title": r"title|subject|标题|標題",
    "question": r"questions?|query|prompt|instruction|input|problem|ask|q"
    r"|问|問|.*(问题|問題|提问|题目|题干).*",
    "choices": r"choices|options|选项",
    "body": "|".join(BODY),
    "reasoning": r"reasoning|rationale|cot|thinking",
    "answer": r"answers?|response|output|completion|solution|reply|chosen|a"
    r"|答|.*(答案|回答|回复|答复).*",
    "explanation": r"explanation|analysis|解析",
}
# `question_id` and `answer_count` say something about a text, and are no part of it.
ABOUT = re.compile(
    r"(^|_)(ids?|type|count|score|url|date|time|at|by|tokens|length|start|index|model|rejected)(_|$)"
    r"|(编号|类型|分类|时间|日期|人|者|数)$"
)
LETTERS = "abcdef"
PROSE = r"(\S+\s+){5}|\p{Han}{6}"
ASKING = r"[?？]\s*$"
# A longer value is more likely a second copy of the document than a fact about it.
LONGEST_CARRIED = 300


def text_of(head: Head) -> str | list[str] | None:
    """The source's `text`: a column, a list of columns or a template."""
    head = {name: values for name, values in head.items() if _share(values, r"\S")}
    if chat := next((name for name in head if _is_chat(name, head[name])), None):
        # In a preference data set the turns are a prompt, and the reply is a column of its own.
        replies = (name for name in head if _role(name) == "answer")
        return _one_or_more([chat, *(n for n in replies if not _within(head[n], head[chat]))])
    spelt = {name.lower(): name for name in head}
    body = next((spelt[name] for name in BODY if name in spelt), None)
    inner = [name for name in head if not _is_parent(name, head)]
    prose = [name for name in inner if _share(head[name], PROSE) > 0.2 and not _is_about(name)]
    roles = {name: role for name in inner if (role := _role(name))}
    roles |= {
        name: "question" for name in inner if name != body and _share(head[name], ASKING) > 0.5
    }
    if not {"question", "answer"} & set(roles.values()):
        return body or _one_or_more(prose)
    if not {"question", "answer"} <= set(roles.values()):
        # The other half goes by a name that we do not know, so all prose is taken.
        lacking = "answer" if "question" in roles.values() else "question"
        roles = dict.fromkeys(prose, lacking) | roles
    options = [spelt[letter] for letter in LETTERS if letter in spelt]
    options = options if len(options) > 2 else []
    roles |= dict.fromkeys(options, "choices")
    names = sorted((n for n in inner if n in roles), key=lambda n: list(ROLES).index(roles[n]))
    if body and all(_within(head[name], head[body]) for name in names if roles[name] != "title"):
        return body  # it is the whole exchange already
    if options:
        return "\n".join(f"{n}. {{{n}}}" if n in options else f"{{{n}}}" for n in names)
    return _one_or_more(names)


def carried_of(head: Head, used: list[str]) -> tuple[list[str], dict[str, str]]:
    """The columns to carry, and for each of the others why not."""
    taken = {name.lower() for name in [*used, *ID_FIELDS, *ALWAYS_CARRIED]}
    listed, left = [], {}
    for name, values in head.items():
        if _is_parent(name, head) or taken & {name.lower(), name.partition(".")[0].lower()}:
            continue
        filled = values.drop_nulls()
        if filled.str.len_chars().sum() > LONGEST_CARRIED * len(filled):
            left[name] = "its values are long"
        elif redacted_column(filled, name, KINDS)["text"].count():
            left[name] = "it seems to hold personal details"
        else:
            listed.append(name)
    return listed, left


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _is_about(name: str) -> bool:
    return bool(ABOUT.search(_words(name)))


def _is_parent(name: str, head: Head) -> bool:
    return any(other.startswith(f"{name}.") for other in head)


def _role(name: str) -> str | None:
    words = _words(name)
    # One letter stands for a question or an answer only where it is the whole name.
    candidates = [words, *(word for word in words.split("_") if len(word) > 1)]
    found = (role for role, known in ROLES.items() for w in candidates if re.fullmatch(known, w))
    # `answer_text` is an answer, and `raw_content` is no part of an exchange.
    role = next((role for role in found if role != "body" or words in BODY), None)
    return None if _is_about(name) else role


def _share(values: pl.Series, pattern: str) -> float:
    filled = values.filter(values.str.contains(r"\S"))
    return int(filled.str.contains(pattern).sum()) / len(filled) if len(filled) else 0


def _is_chat(name: str, values: pl.Series) -> bool:
    return name.lower() in CHAT_COLUMNS and _share(values, r"\n|: |：") > 0.5


def _within(parts: pl.Series, wholes: pl.Series) -> bool:
    pairs = zip(parts.fill_null(""), wholes.fill_null(""), strict=True)
    return all(part.strip() in whole for part, whole in pairs)


def _one_or_more(names: list[str]) -> str | list[str] | None:
    return names[0] if len(names) == 1 else names or None
