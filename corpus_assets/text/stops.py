"""The marks that end sentences, in any language."""

from corpus_assets.core.languages import DEFAULT_LANGUAGES

# No space follows these.
WIDE_STOPS = "。！？｡"
# Those of Hindi, Arabic, Urdu, Armenian, Amharic, Burmese, Khmer and Tibetan.
OTHER_STOPS = "।॥؟۔։።፧။។།"
# German closes a quotation with the marks that open one in English and French.
CLOSERS, OTHER_CLOSERS = "\"'”’)", "»›«‹“‘"
# Where words have no spaces: commas, Tibetan's dot between syllables, and the zero-width space.
COMMAS = "，；、་\u200b"


def is_wary(language: str) -> bool:
    """Whether a full stop after a short word or a number is often no sentence end in it."""
    return language not in DEFAULT_LANGUAGES
