"""Compares markers, table rows and numbers before and after cleaning.

It shares no code with the cleaner. Both texts are brought into one notation, as a reader would
see them, and their numbers must then agree in order, sign, digits and height on the line.
"""

import unicodedata

import polars as pl

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
DIGIT = "[0-9０-９]"
NOTATION = [
    (rf"({DIGIT})`+({DIGIT})", "$1 $2"),
    (rf"({DIGIT})`+({DIGIT})", "$1 $2"),  # again, since matches cannot share a digit
    ("`", ""),
    (r"(?i-u)</?mark>", ""),
    (r"(?i-u)<br */?>|</br>", " "),
    (r"(?i-u)<su[bp]> *</su[bp]>", " "),
    (r"(?i-u)</sup><sup>|</sub><sub>", ""),
    # From here on `^{` opens a superscript, `_{` a subscript, and a space closes either.
    (r"(?i-u)<sup>", "^{"),
    (r"(?i-u)<sub>", "_{"),
    (r"(?i-u)</su[bp]>|\}", " "),
    (f"[{RAISED}]+|[{LOWERED}]+", "^{$0 "),
    # A standard's number is the same number at any height.
    (r"([A-Za-z][/／][A-Z7]|GB) *\^\{", "$1 "),
]
FIGURES = "[0-9０-９⁰¹²³⁴-⁹₀-₉]+"
NUMBER = rf"(?:[\^_]\{{[ *_]*)?[-+±−–⁺⁻₊₋]?{FIGURES}(?:[.,．]{FIGURES})*"
# Applied to the numbers alone, which are a small part of the text.
SPELLINGS = {
    char: unicodedata.normalize("NFKC", char).replace("−", "-").replace("–", "-")
    for char in RAISED + LOWERED + "−–"
}
ROW = r"\n[ \t]*\|"
HTML_ROW = r"(?i-u)<tr[ >]"
SEPARATOR = r"(?m)\n[ \t]*\|[ \t|:]*-[ \t|:-]*\r?$"


def without_furniture(text: str, spans: list[tuple[int, int]]) -> tuple[str, str]:
    """Splits a text into its body and its furniture, with each piece of furniture on a line."""
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    body = " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return body, "\n".join(text[start:end] for start, end in spans)


def pieces_found(pieces: list[str], cleaned: str) -> int:
    """How many of the pieces of code are still there, each after the one before."""
    count = at = 0
    for piece in pieces:
        if (found := cleaned.find(piece, at)) < 0:
            break
        count, at = count + 1, found + len(piece)
    return count


def compared(bodies: list[str], furniture: list[str], cleaned: pl.Series) -> pl.DataFrame:
    before, after = _content(pl.Series(bodies, dtype=pl.String)), _content(cleaned)
    # Markers and table rows are counted in the furniture too, so that removing one as furniture
    # shows as damage.
    lost = _content(pl.Series(furniture, dtype=pl.String))
    columns: dict[str, pl.Series] = {}
    damaged = before["sequence"] != after["sequence"]
    for name in ("markers", "table_rows", "separator_rows", "numbers"):
        expected = before[name] if name == "numbers" else before[name] + lost[name]
        columns |= {f"{name}_in": expected, name: after[name]}
        damaged |= expected != after[name]
    return pl.DataFrame({**columns, "damaged": damaged}).cast(pl.Int64)


def _content(texts: pl.Series) -> dict[str, pl.Series]:
    markers = texts.str.count_matches("<|endoftext|>", literal=True)
    texts = "\n" + texts
    for pattern, replacement in NOTATION:
        texts = texts.str.replace_all(pattern, replacement)
    numbers = texts.str.extract_all(NUMBER)
    sequence = numbers.list.join(";").str.replace_all(r"\{[ *_]*", "")
    sequence = sequence.str.replace_all(rf"\^([{LOWERED}])", "_$1")
    separators = texts.str.count_matches(SEPARATOR)
    rows = texts.str.count_matches(ROW) + texts.str.count_matches(HTML_ROW)
    return {
        "markers": markers,
        "table_rows": rows - separators,
        "separator_rows": separators,
        "numbers": numbers.list.len(),
        "sequence": sequence.str.replace_many(SPELLINGS),
    }
