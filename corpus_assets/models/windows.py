"""How the quality model reads a document: in windows from its start to its end."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from corpus_assets.core.languages import LANGUAGES
from corpus_assets.models.ngrams import EXCERPT_CHARS
from corpus_assets.text.by_character import counts
from corpus_assets.text.folding import folded

MOST_WINDOWS = 12
# A model cannot judge a window that is mostly in scripts that it was not trained on, so that
# window's logit is raised to at least this.
NO_OPINION = 3.0
# A link's words read like prose, so n-grams do not tell a list of links from a good text.
LINK = r"\[[^\[\]\n]*\]\([^()\s]*\)|https?://\S+"
MOSTLY_LINKS, ONLY_LINKS = 0.6, -2.0
# A question with its answer, or a dialogue. These get a bonus, because a company's own FAQs and
# chats speak of prices and accounts, just as advertisements and login pages do.
EXCHANGE = re.compile(
    r"[^\n]{4,200}[?？][ \t]*\r?\n\s*[^\n]{2}"
    r"|(?i:q|question|user|system|问|問|问题|問題|用户|系统) ?[:：].{2,1000}?"
    r"\n(?i:a|answer|assistant|答|答案|回答|助手) ?[:：]",
    re.DOTALL,
)
# An English sentence's end. A short note on passwords or delivery has a login page's words, but is
# written in sentences. In Chinese this tells nothing: short junk ends in a full stop as often.
FINISHED = re.compile(r"[a-zA-Z0-9)][.!?]$")


class Windows(NamedTuple):
    texts: pl.Series
    counts: np.ndarray  # each document's number of windows
    lengths: np.ndarray  # each document's length in characters
    exchanges: np.ndarray  # whether each document opens with an `EXCHANGE`
    finished: np.ndarray  # whether each document ends as `FINISHED`

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.counts)), self.counts)


def windows_of(documents: pl.Series) -> Windows:
    texts, numbers, lengths, exchanges, finished = [], [], [], [], []
    for document in documents.cast(pl.String).fill_null(""):
        document = document.strip()
        count = min(MOST_WINDOWS, max(1, round(len(document) / EXCERPT_CHARS + 0.3)))
        size = min(EXCERPT_CHARS, len(document) // count)
        starts = (((2 * n + 1) * len(document) // count - size) // 2 for n in range(count))
        texts += [document[start : start + size] for start in starts]
        numbers.append(count)
        lengths.append(len(document))
        exchanges.append(bool(EXCHANGE.match(document)))
        finished.append(bool(FINISHED.match(document[-2:])))
    plain = folded(pl.Series(texts, dtype=pl.String))
    return Windows(plain, np.array(numbers, int), *map(np.array, (lengths, exchanges, finished)))


def _untaught(language: str) -> str:
    """A pattern for the letters that a model of this language has not seen."""
    taught = ["Latin", "Han", *([LANGUAGES[language].script] if language in LANGUAGES else [])]
    taught += ["Katakana"] if language == "japanese" else []
    return r"[\p{L}\p{M}" + "".join(rf"--\p{{{script}}}" for script in taught) + "]"


def combined(windows: Windows, logits: np.ndarray, language: str) -> np.ndarray:
    """Each document's logit, from those of its windows."""
    sizes = windows.texts.str.len_chars().to_numpy()
    untaught = 2 * np.array(counts(windows.texts, [_untaught(language)])[0]) > sizes
    logits = np.where(untaught, np.maximum(logits, NO_OPINION), logits)
    logits = np.where(_share(windows, LINK) > MOSTLY_LINKS, np.minimum(logits, ONLY_LINKS), logits)
    # The worst third is left out: good documents have tables, contents pages and lists too.
    owners = windows.owners
    order = np.lexsort([logits, owners])
    places = np.arange(len(owners)) - (np.cumsum(windows.counts) - windows.counts)[owners]
    counted = order[places >= windows.counts[owners] // 3]
    means = np.bincount(owners[counted], logits[counted]) / np.bincount(owners[counted])
    return means + _benefit_of_the_doubt(windows)


def _share(windows: Windows, pattern: str) -> np.ndarray:
    rest = windows.texts.str.replace_all(pattern, "").str.len_chars()
    return (1 - rest / windows.texts.str.len_chars()).fill_nan(0).to_numpy()


def _benefit_of_the_doubt(windows: Windows) -> np.ndarray:
    """A bonus to the logit of a dialogue, a short note or a text too brief to judge. It also grows
    with length, since dropping a long text by mistake loses more."""
    brief = np.clip((90 - windows.lengths) / 30, 0, 1)
    note = windows.finished * np.clip((400 - windows.lengths) / 200, 0, 1)
    long = np.log(np.clip(windows.lengths, 100, 20_000) / 400)
    return 2 * np.maximum.reduce([brief, note, windows.exchanges]) + 0.15 * long
