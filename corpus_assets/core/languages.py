"""Everything that differs by language. To add a language, add a row."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    name: str  # in English and in lower case, as recipes and CLD2 have it
    code: str  # ISO 639-1, for the dataset card
    spellings: tuple[str, ...]  # what else a folder or a column may call it
    script: str  # Unicode's name for its letters
    # For the report's estimate, where a recipe names no tokenizer.
    chars_per_token: float
    # Exports split a long document at this length: under 2,048 tokens with most tokenizers.
    piece_chars: int
    # What goes before each turn of a chat.
    speakers: Mapping[str, str]
    # In text expected to be in this language, how much Latin letters count as a sign of another.
    latin_weight: float = 1
    zstd_level: int = 1


_ROWS = [
    Language(
        name="chinese",
        code="zh",
        spellings=("zho", "chi", "cmn", "cn", "中文", "汉语"),
        script="Han",
        chars_per_token=1.5,
        piece_chars=2000,
        speakers={"user": "用户：", "assistant": "助手：", "system": "系统：", "tool": "工具："},
        latin_weight=0.25,  # in Chinese text, they are mostly technical terms and code
        zstd_level=2,  # level 1 misses the short repeats of Chinese, and files are 25% larger
    ),
    Language(
        name="english",
        code="en",
        spellings=("eng", "英文", "英语"),
        script="Latin",
        chars_per_token=4.2,
        piece_chars=6000,
        speakers={
            "user": "User: ",
            "assistant": "Assistant: ",
            "system": "System: ",
            "tool": "Tool: ",
        },
    ),
]
LANGUAGES = {row.name: row for row in _ROWS}
# The languages of a recipe that lists none.
DEFAULT_LANGUAGES = ("chinese", "english")
# Text in Latin letters is in this language, unless it is clearly in another.
PRESUMED = "english"


def language_spellings() -> dict[str, str]:
    return {
        spelling: row.name
        for row in LANGUAGES.values()
        for spelling in (row.name, row.code, *row.spellings)
    }


def language_named(words: str) -> str | None:
    """Reads `English`, `zh-CN` and `eng_Latn` alike."""
    return language_spellings().get(words.strip().lower().replace("_", "-").split("-")[0])


def no_known_language() -> str:
    """For messages: `neither Chinese nor English`."""
    return "neither " + " nor ".join(name.title() for name in LANGUAGES)
