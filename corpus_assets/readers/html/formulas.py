"""Rewrites each formula of a page as TeX between dollar signs.

A page often holds a formula two or three times: as its source, as MathML, and as it is drawn.
"""

import re
from urllib.parse import unquote

from corpus_assets.readers.html.phrases import finder
from corpus_assets.readers.html.tree import Node, classes_of, empty, replace_by_text, text_of

# MathJax 2 draws a formula in these, just before the script that holds its source.
_DRAWN = re.compile(r"\bMathJax")
_WRAPPERS = {"katex-display", "katex", "mwe-math-element", "MathJax_Display", "MathJax"}
_TEX_ATTRIBUTES = ("data-tex", "data-latex", "data-formula")
_tex_attributes_in = finder("-tex=", "-latex=", "-formula=")
_IMAGE_CLASS = re.compile(r"(?<![a-z])(?:(?:la)?tex|math|equation|formula)(?![a-z])")
_IMAGE_SOURCES = ("latex", "tex.cgi", "equation?tex", "/math/render", "/math?")
_IMAGE_TEX = re.compile(r"^\$.+\$$|\\[a-z]{2,12}[{_^]")
_STYLE = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
_CDATA_MARKS = re.compile(r"(?:% ?)?(?:<!\[CDATA\[|\]\]>)")
_LAYOUTS = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": "\\overset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
# MathML that is nested deeper than this gives its bare characters.
_MAX_DEPTH = 60


def _tex_of_mathml(node: Node, depth: int = 0) -> str:
    tag = node.tag.rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not len(node) or depth > _MAX_DEPTH:
        text = text_of(node).strip().strip("\u2061\u2062\u2063")
        if tag == "mtext" and text:
            return f"\\text{{{text}}}"
        return f" {text} " if tag == "mi" and len(text) > 1 else re.sub("([{}])", r"\\\1", text)
    parts = [_tex_of_mathml(child, depth + 1) for child in node]
    if tag in _LAYOUTS and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        return _LAYOUTS[tag].format(*(part.strip() for part in parts))
    match tag:
        case "msqrt":
            return f"\\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            return node.get("open", "(") + ",".join(parts) + node.get("close", ")")
        case "mtable":
            return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        case "mtr":
            return " & ".join(parts)
    return "".join(parts)


def _source_of(math: Node) -> str:
    for node in math.iter():
        if node.get("encoding", "").lower().endswith("tex") and text_of(node).strip():
            return text_of(node)
    return math.get("alttext", "").strip() or _tex_of_mathml(math)


def _write(node: Node, tex: str, display: bool) -> None:
    tex = tex.strip()
    if styled := _STYLE.fullmatch(tex):
        tex = styled[1]
    if tex.startswith(("\\(", "\\[")) and tex.endswith(("\\)", "\\]")):
        tex, display = tex[2:-2], display or tex[1] == "["
    # The lines will be joined, so a comment would swallow the rest of the formula.
    tex = re.sub(r"(?<!\\)%.*\n", "", tex).strip("$ \n")
    if not tex:
        empty(node)
    elif display:
        replace_by_text(node, f"$${tex}$$", "p")
    else:
        replace_by_text(node, f"${tex}$")


def _outermost_wrapper(math: Node) -> Node:
    outermost = node = math
    for _ in range(4):
        if (node := node.getparent()) is None:
            break
        if node.tag == "mjx-container" or _WRAPPERS.intersection(classes_of(node)):
            outermost = node
    return outermost


def _tex_of_image(image: Node) -> str:
    alt, source = image.get("alt", ""), image.get("src", "")
    if any(sign in source for sign in _IMAGE_SOURCES):
        in_address = re.search(r"(?:tex|formula)=([^&]+)", source)
        return unquote(in_address[1].replace("+", " ")) if in_address and "[" in alt[:1] else alt
    if _IMAGE_CLASS.search(image.get("class", "")) or image.get("eeimg"):
        return alt
    return alt if ("$" in alt or "\\" in alt) and _IMAGE_TEX.search(alt) else ""


def _rewrite_script(script: Node) -> None:
    for drawn in script.itersiblings(preceding=True):
        if (drawn.tail or "").strip() or not _DRAWN.search(drawn.get("class", "")):
            break
        empty(drawn)
    tex = _CDATA_MARKS.sub("", script.text or "")
    _write(script, tex, "display" in script.get("type"))


def rewrite_formulas(root: Node, html: bytes) -> None:
    """`html` is the tree's source. Searching it is much faster than searching the tree."""
    for script in list(root.iter("script")):
        if script.get("type", "").startswith("math/tex"):
            _rewrite_script(script)
    for math in list(root.iter("math", "m:math", "mml:math")):
        wrapper = _outermost_wrapper(math)
        display = math.get("display") == "block" or "katex-display" in classes_of(wrapper)
        _write(wrapper, _source_of(math), display)
    for name in _TEX_ATTRIBUTES if _tex_attributes_in(html) else ():
        for holder in root.xpath(f"//*[@{name}]"):
            if tex := holder.get(name):
                _write(holder, tex, holder.tag not in ("span", "img"))
    for image in list(root.iter("img")):
        if image.get("alt") and (tex := _tex_of_image(image)):
            _write(image, tex, False)
    # Sphinx and Pandoc leave the source in the page, between backslashed brackets.
    if b"\\" in html and b"math" in html:
        for holder in root.xpath("//*[contains(@class, 'math')]"):
            tex = text_of(holder).strip()
            if tex.startswith(("\\(", "\\[")) and tex.count(tex[:2]) == 1:
                _write(holder, tex, False)
