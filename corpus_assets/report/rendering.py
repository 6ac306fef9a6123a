"""The templates of the report and of the browser, which share their look."""

from functools import cache
from typing import Any

from corpus_assets.build.card import templates
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.numerals import figure, in_digits


@cache
def pages(*packages: str) -> Any:
    """The report's templates, and those of these packages."""
    import jinja2

    found = templates()
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "corpus_assets.report")]
    found.loader = jinja2.ChoiceLoader(loaders)
    # A text's language decides which forms of the Han characters are drawn.
    found.filters |= {
        "figure": figure,
        "digits": in_digits,
        "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
        "code": lambda n: LANGUAGES[n].code if n in LANGUAGES else "",
    }
    return found
