"""Tells from a table's first rows which columns make its text, and which to carry."""

import re
from collections.abc import Mapping

import polars as pl

from corpus_assets.cli.init.names import BODY, ROLES, is_about, private_kind, role_of
from corpus_assets.readers.chats import CHAT_COLUMNS, SPEAKER_KEYS
from corpus_assets.readers.fields import ID_FIELDS
from corpus_assets.sources.readings import ALWAYS_CARRIED
from corpus_assets.text.personal import KINDS, redacted_column

# Each column's first values, as text.
Head = Mapping[str, pl.Series]

LETTERS = "abcdef"
PROSE = r"(\S+\s+){5}|\p{Han}{6}"
# Words, however few: a term or a symptom, but no code, number or address.
WORDS = r"\p{Han}{2}|(^|\s)\p{L}{3,}(\s|$)"
ASKING = r"[?？]\s*$|^.{0,40}(怎么|怎麼|如何|什么|什麼|吗|嗎).{0,20}$|^(?i:how|why|what) .{0,100}$"
# A page, or a rich-text field. A question about HTML has tags too, but is not wrapped in them.
HTML = (
    r"(?is)^\W*<(?:!doctype html|html)\b"
    r"|^\s*<(?:head|body|article|section|div|p|h[1-6]|ul|ol|table|span)\b.*</\w+>\s*$"
)
# A longer value is more likely a second copy of the document than a fact about it.
LONGEST_CARRIED = 300


class NoTextError(Exception):
    """Says why a table's columns make no document."""


def text_of(head: Head) -> str | list[str]:
    """The source's `text`: a column, a list of columns or a template."""
    usable = {n: each for n, each in head.items() if _share(each, r"\S") and not private_kind(n)}
    if not (text := _chat(usable) or _text(usable)):
        raise NoTextError(f"no text in its columns: {', '.join(head)}")
    return text[0] if isinstance(text, list) and len(text) == 1 else text


def is_exchange(text: list[str], head: Head) -> bool:
    """Whether these columns make a chat, or a question with its answer."""
    roles = _roles(head)
    return any(
        name.lower() in CHAT_COLUMNS or roles.get(name) in ("question", "answer") for name in text
    )


def without_question(text: list[str], head: Head) -> int:
    """How many rows have an answer and nothing before it, as merged cells leave them."""
    roles = _roles(head)
    answers = [name for name in text if roles.get(name) == "answer"]
    if not (before := text[: text.index(answers[0])] if answers else []):
        return 0
    filled = {name: head[name].str.contains(r"\S").fill_null(False) for name in text}
    asked = pl.any_horizontal(filled[name] for name in before)
    return int(pl.select((~asked & filled[answers[0]]).sum()).item())


def html_among(names: list[str], head: Head) -> list[str]:
    return [name for name in names if _share(head[name], HTML) > 0.5]


def has_turn_rows(head: Head) -> bool:
    """Whether each row is one turn of a chat: a column says which side speaks."""
    sides = r"(?i)^(user|human|assistant|gpt|bot|system|customer|agent|用户|客户|顾客|客服|助手)$"
    speakers = (head[name] for name in head if name.lower() in (*SPEAKER_KEYS, "角色", "发言人"))
    return not _chat(head) and any(
        _share(each, sides) > 0.9 and each.n_unique() > 1 for each in speakers
    )


def names_its_text(text: list[str]) -> bool:
    """Whether a column's name says that it holds text, as against its values alone."""
    return any(name.lower() in CHAT_COLUMNS or role_of(name) for name in text)


def _chat(head: Head) -> list[str]:
    if not (chat := next((name for name in head if _is_chat(name, head[name])), None)):
        return []
    # In a preference data set the turns are a prompt, and the reply is a column of its own.
    replies = (name for name in head if role_of(name) == "answer")
    return [chat, *(name for name in replies if not _within(head[name], head[chat]))]


def _body(head: Head) -> str | None:
    spelt = {name.lower(): name for name in head}
    return next((spelt[name] for name in BODY if name in spelt), None)


def _roles(head: Head) -> dict[str, str]:
    inner = [name for name in head if not _is_parent(name, head)]
    asking = (name for name in inner if name != _body(head) and _share(head[name], ASKING) > 0.5)
    named = {name: role for name in inner if (role := role_of(name))}
    return named | {name: "question" for name in asking if named.get(name) != "answer"}


def _text(head: Head) -> str | list[str]:
    body, roles = _body(head), _roles(head)
    inner = [name for name in head if not _is_parent(name, head)]
    halves = {"question", "answer"} & set(roles.values())
    if not halves:
        return _titled(body, roles, head) if body else _written(inner, head)
    if len(halves) == 1:
        # The other half goes by a name that we do not know, so all writing is taken.
        lacking = "answer" if "question" in halves else "question"
        roles = dict.fromkeys(_written(inner, head), lacking) | roles
        if set(roles.values()) == {"answer"}:
            raise NoTextError("it has answers and no questions; to take them, list it with `text`")
    spelt = {name.lower(): name for name in head}
    options = [spelt[letter] for letter in LETTERS if letter in spelt]
    options = options if len(options) > 2 else []
    roles |= dict.fromkeys(options, "choices")
    names = [name for name in inner if name in roles]
    if not _alternates([roles[name] for name in names]):
        names.sort(key=lambda name: list(ROLES).index(roles[name]))
    if body and all(_within(head[name], head[body]) for name in names if roles[name] != "title"):
        return body  # it is the whole exchange already
    if options:
        return "\n".join(f"{n}. {{{n}}}" if n in options else f"{{{n}}}" for n in names)
    return names


def _titled(body: str, roles: dict[str, str], head: Head) -> list[str]:
    """A title often is the question. By convention, a column named `text` is complete as it is."""
    titles = [name for name, role in roles.items() if role == "title" and body.lower() != "text"]
    return [*(name for name in titles if not _within(head[name], head[body])), body]


def _written(names: list[str], head: Head) -> list[str]:
    """The columns of prose, and with them the short ones that tell a row from the others."""
    names = [name for name in names if not is_about(name)]
    prose = [name for name in names if _share(head[name], PROSE) > 0.2]
    distinct = [name for name in names if 2 * head[name].n_unique() > len(head[name])]
    short = [n for n in distinct if _share(head[n], WORDS) > 0.5 and not _is_personal(head[n], n)]
    return [name for name in names if name in prose or name in short] if prose else []


def _alternates(roles: list[str]) -> bool:
    """Whether the columns hold several rounds in their order: question, answer, question…"""
    halves = "".join(role[0] for role in roles if role in ("question", "answer"))
    return bool(re.fullmatch("(q+a+){2,}", halves))


def carried_of(head: Head, used: list[str]) -> tuple[list[str], dict[str, str]]:
    """The columns to carry, and for each of the others why not."""
    taken = {name.lower() for name in [*used, *ID_FIELDS, *ALWAYS_CARRIED]}
    listed, left = [], {}
    for name, values in head.items():
        if _is_parent(name, head) or taken & {name.lower(), name.partition(".")[0].lower()}:
            continue
        filled = values.drop_nulls()
        if why := private_kind(name):
            left[name] = f"it seems to hold {why}"
        elif filled.str.len_chars().sum() > LONGEST_CARRIED * len(filled):
            left[name] = "its values are long"
        elif _is_personal(filled, name):
            left[name] = "it seems to hold personal details"
        else:
            listed.append(name)
    return listed, left


def _is_personal(values: pl.Series, name: str) -> bool:
    return bool(redacted_column(values.drop_nulls(), name, KINDS)["text"].count())


def _is_parent(name: str, head: Head) -> bool:
    return any(other.startswith(f"{name}.") for other in head)


def _share(values: pl.Series, pattern: str) -> float:
    filled = values.filter(values.str.contains(r"\S"))
    return int(filled.str.contains(pattern).sum()) / len(filled) if len(filled) else 0


def _is_chat(name: str, values: pl.Series) -> bool:
    return name.lower() in CHAT_COLUMNS and _share(values, r"\n|: |：") > 0.5


def _within(parts: pl.Series, wholes: pl.Series) -> bool:
    pairs = zip(parts.fill_null(""), wholes.fill_null(""), strict=True)
    return all(part.strip() in whole for part, whole in pairs)
