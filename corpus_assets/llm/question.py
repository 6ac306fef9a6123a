"""What the LLM is asked about each text, and how its replies are read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import webencodings

from corpus_assets.core.context import Context
from corpus_assets.core.errors import suggest
from corpus_assets.core.languages import LANGUAGES


@dataclass(frozen=True)
class Question:
    system: str
    # The reply's JSON schema. Without one the reply is prose: its text is never shortened to fit
    # the model's context, and a reply that is cut off is an answer too.
    schema: dict[str, Any] | None = None
    # Turns the reply's JSON object into an answer, or raises ValueError.
    parse: Callable[[str], dict[str, Any]] | None = None
    expected: str = "a verdict"


class WrongReplyError(ValueError):
    """Says what is wrong with a reply, for the ledger, without quoting it."""


def prompt_text(given: str, folder: Path, built_in: Path | None) -> str:
    """`given` is the name of a prompt in the folder `built_in`, a file's path, or the text."""
    names = sorted(path.stem for path in built_in.glob("*.md")) if built_in else []
    if built_in and given in names:
        return (built_in / f"{given}.md").read_text(encoding="utf-8")
    is_path = re.fullmatch(r"[^\n]{1,200}\.(md|txt)|[!-~]{0,200}", given)
    if not is_path:
        return given
    if not (path := folder / Path(given).expanduser()).is_file():
        raise ValueError(f"`{given}` is neither a file nor a built-in. {suggest(given, names)}")
    try:
        text = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")[0]
    except UnicodeDecodeError:
        raise ValueError(f"`{given}` is not in UTF-8. Save it as that.") from None
    if not text.strip():
        raise ValueError(f"`{given}` is empty.")
    return text.replace("\r\n", "\n")


def filled(prompt: str, context: Context) -> str:
    """Fills in a user's prompt. It may mark the document's place, but the document is always a
    message of its own, so that nothing in it passes for an instruction."""
    values = {
        "category": context.category.name,
        "description": context.category.description or "any topic",
        "language": LANGUAGES[context.language].title,
        **dict.fromkeys(["text", "document"], "(the document in the user's message)"),
    }
    return re.sub(rf"\{{({'|'.join(values)})\}}", lambda match: values[match[1]], prompt).strip()
