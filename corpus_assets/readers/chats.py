"""Writes a chat's turns as a plain dialogue, with none of a chat template's control tokens."""

import ast
import re
from typing import Any

import regex
from pydantic_core import from_json, to_json

from corpus_assets.text.letters import HAN, HANGUL, KANA, owner_of_han

CHAT_COLUMNS = (
    *("messages", "chat_messages", "conversations", "conversation"),
    *("dialogue", "dialog", "chat", "turns"),
)
SPEAKER_KEYS = ("role", "from", "speaker", "author", "sender", "name")
CONTENT_KEYS = ("content", "value", "text", "message", "utterance", "parts")
ROLES = {
    **dict.fromkeys(["user", "human", "prompter", "input"], "user"),
    **dict.fromkeys(["assistant", "gpt", "chatgpt", "bot", "model", "ai", "output"], "assistant"),
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["tool", "function", "observation"], "tool"),
}
# By language: the colon, and the name of each role.
SPEAKERS = {
    language: (colon, dict(zip(("user", "assistant", "system", "tool"), names, strict=True)))
    for language, colon, *names in (
        ("english", ": ", "User", "Assistant", "System", "Tool"),
        ("chinese", "：", "用户", "助手", "系统", "工具"),
        ("japanese", "：", "ユーザー", "アシスタント", "システム", "ツール"),
        ("korean", ": ", "사용자", "어시스턴트", "시스템", "도구"),
    )
}
_SCRIPTS = [regex.compile(f"{script}+") for script in (HAN, KANA, HANGUL)]
_ROLE = r"(?:(?:system|user|assistant|model|tool)\n)?"
CONTROL = re.compile(
    rf"<\|start_header_id\|>\w*<\|end_header_id\|>|(?:<\|im_start\|>|<start_of_turn>){_ROLE}"
    r"|<[|｜][\w▁]+[|｜]>|<end_of_turn>|\[/?INST\]|<</?SYS>>|</?think>"
    # Elsewhere these two are HTML's.
    r"|\A\s*<s>(?!.*</s>\s*\S)|</s>\s*\Z",
    re.DOTALL,
)


def is_turn(value: Any) -> bool:
    """Whether this is one turn of a chat: a known role, such as `user`, and what it said."""
    if not isinstance(value, dict):
        return False
    fields = {key.lower(): each for key, each in value.items()}
    has_role = any(str(fields.get(key)).lower() in ROLES for key in SPEAKER_KEYS)
    return has_role and bool(fields.keys() & {*CONTENT_KEYS, "tool_calls"})


def dialogue(turns: list[Any]) -> str | None:
    """None if the items are neither turns nor strings."""
    spoken: list[tuple[str | None, str]] = []
    for turn in turns:
        if isinstance(turn, dict) and (said := _spoken(turn)) is not None:
            spoken += said
        elif isinstance(turn, str):
            spoken.append((None, turn))
        elif turn is not None:
            return None
    spoken = [(who, CONTROL.sub("", words).strip("\n").rstrip()) for who, words in spoken]
    language = _language_of("".join(words for _, words in spoken))
    return "\n".join(_label(who, language) + words for who, words in spoken if words)


def dialogue_in(cell: str) -> str:
    """A table's cell holds a chat as JSON, or as Python prints it. Other text is left as it is."""
    for parse in (from_json, ast.literal_eval):
        try:
            turns = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return (dialogue(turns) if isinstance(turns, list) else None) or cell
    return cell


def _spoken(turn: dict[str, Any]) -> list[tuple[str | None, str]] | None:
    fields = {str(key).lower(): value for key, value in turn.items()}
    if not fields.keys() & {*CONTENT_KEYS, "tool_calls"}:
        # A whole exchange in one item, such as {"human": ..., "assistant": ...}.
        return [(key, _words(value)) for key, value in fields.items() if key in ROLES] or None
    who = next((str(fields[key]) for key in SPEAKER_KEYS if fields.get(key) is not None), None)
    parts = [_words(fields.get("reasoning_content"))]
    parts.append(next((_words(fields[key]) for key in CONTENT_KEYS if fields.get(key)), ""))
    parts += [to_json(fields["tool_calls"]).decode()] if fields.get("tool_calls") else []
    return [(who, "\n".join(filter(None, parts)))]


def _words(content: Any) -> str:
    """Of content in parts, the text: pictures and sounds are left out."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    if isinstance(content, dict):
        return _words(next((content[key] for key in CONTENT_KEYS if content.get(key)), None))
    return "" if content is None else str(content)


def _language_of(text: str) -> str:
    """For the speakers' names. Other scripts serve several languages each, and get English ones."""
    if text.isascii():
        return "english"
    han, kana, hangul = (sum(map(len, script.findall(text))) for script in _SCRIPTS)
    language = owner_of_han(text, han, kana, hangul)
    if language == "chinese":
        return language if han else "english"
    return language if (han + kana + hangul) * 10 >= len(text) else "english"


def _label(who: str | None, language: str) -> str:
    if who is None:
        return ""
    colon, names = SPEAKERS[language]
    return names.get(ROLES.get(who.strip().lower(), ""), who) + colon
