"""Characters that a file gives only by their type: those of the Symbol font, and raised ones."""

import re

# The Symbol font from code 0x20 and from code 0xA1. Files give these as private-use characters.
_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_HIGH = (
    "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)
SYMBOL = dict(enumerate(_LOW, 0xF020)) | dict(enumerate(_HIGH, 0xF0A1))
# Word may store the keys that were typed instead: `m` for μ.
TYPED_IN_SYMBOL = SYMBOL | dict(enumerate(_LOW, 0x20))

_FIGURES = "0123456789+-−"
_SCRIPTS = {"^": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "_": "₀₁₂₃₄₅₆₇₈₉₊₋₋"}
_LEFT_AS_IT_IS = re.compile(r"[\[［].*|st|nd|rd|th|\W*")


def scripted(text: str, sign: str) -> str:
    """Marks a superscript (`^`) or a subscript (`_`). Otherwise 10³ would be read as 103."""
    term = text.strip()
    if not term.strip(_FIGURES):
        return text.translate(str.maketrans(_FIGURES, _SCRIPTS[sign]))
    if _LEFT_AS_IT_IS.fullmatch(term):
        return text
    return text.replace(term, sign + (term if len(term) == 1 else f"{{{term}}}"))
