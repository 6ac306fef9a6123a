"""Rewrites each formula of a page as TeX between dollar signs.

A page often holds a formula two or three times: as its source, as MathML, and as it is drawn.
"""

import re
from urllib.parse import unquote

from corpus_assets.readers.html.tree import Node, replace_by_text

# MathJax 2 draws a formula in these, just before the script that holds its source.
_DRAWN = re.compile(r"\bMathJax")
_WRAPPERS = ".katex-display, .katex, .mwe-math-element, mjx-container, .MathJax_Display, .MathJax"
_IMAGE_CLASS = re.compile(r"(?i)(?<![a-z])(?:(?:la)?tex|math|equation|formula)(?![a-z])")
_IMAGE_SOURCE = re.compile(r"(?i)(?:latex|tex\.cgi|equation\?tex|/math/render|/math\?)")
_STYLE = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.DOTALL)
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
    if node.first_element_child is None or depth > _MAX_DEPTH:
        text = node.text.strip().strip("\u2061\u2062\u2063")
        if tag == "mtext" and text:
            return f"\\text{{{text}}}"
        return f" {text} " if tag == "mi" and len(text) > 1 else re.sub("([{}])", r"\\\1", text)
    parts = [_tex_of_mathml(child, depth + 1) for child in node.children]
    if tag in _LAYOUTS and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        return _LAYOUTS[tag].format(*(part.strip() for part in parts))
    match tag:
        case "msqrt":
            return f"\\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            return node.getattr("open", "(") + ",".join(parts) + node.getattr("close", ")")
        case "mtable":
            return "\\begin{matrix}" + " \\\\ ".join(parts) + "\\end{matrix}"
        case "mtr":
            return " & ".join(parts)
    return "".join(parts)


def _source_of(math: Node) -> str:
    annotation = math.query_selector('[encoding*="tex" i]:not([encoding^="text" i])')
    stated = annotation.text if annotation is not None else math.getattr("alttext", "")
    return stated.strip() or _tex_of_mathml(math)


def _write(node: Node, tex: str, display: bool) -> None:
    tex = tex.strip()
    if styled := _STYLE.fullmatch(tex):
        tex = styled[1]
    if tex.startswith(("\\(", "\\[")) and tex.endswith(("\\)", "\\]")):
        tex, display = tex[2:-2], display or tex[1] == "["
    # The lines will be joined, so a comment would swallow the rest of the formula.
    tex = re.sub(r"(?<!\\)%.*\n", "", tex).strip("$ \n")
    if not tex:
        node.remove()
    elif display:
        replace_by_text(node, f"$${tex}$$", "p")
    else:
        replace_by_text(node, f"${tex}$")


def _outermost_wrapper(math: Node) -> Node:
    outermost = node = math
    for _ in range(4):
        if (node := node.parent_element) is None:
            break
        if node.matches(_WRAPPERS):
            outermost = node
    return outermost


def _tex_of_image(image: Node) -> str:
    alt, source = image.getattr("alt", ""), image.getattr("src", "")
    if _IMAGE_SOURCE.search(source):
        in_address = re.search(r"(?:tex|formula)=([^&]+)", source)
        return unquote(in_address[1].replace("+", " ")) if in_address and "[" in alt[:1] else alt
    marked = _IMAGE_CLASS.search(image.getattr("class", "")) or image.hasattr("eeimg")
    return alt if marked or re.fullmatch(r"\$.+\$|.*\\[a-z]{2,}[{_^].*", alt[:500]) else ""


def rewrite_formulas(root: Node) -> None:
    for script in root.query_selector_all('script[type^="math/tex"]'):
        while (drawn := script.prev_element) is not None and _DRAWN.search(drawn.class_name or ""):
            drawn.remove()
        _write(script, script.text, "display" in script.getattr("type"))
    for math in root.query_selector_all(r"math, m\:math, mml\:math"):
        wrapper = _outermost_wrapper(math)
        display = math.getattr("display") == "block" or wrapper.matches(".katex-display")
        _write(wrapper, _source_of(math), display)
    for holder in root.query_selector_all("[data-tex], [data-latex], [data-formula]"):
        names = ("data-tex", "data-latex", "data-formula")
        if tex := next(filter(None, map(holder.getattr, names)), ""):
            _write(holder, tex, holder.tag != "span" and holder.tag != "img")
    for image in root.query_selector_all("img[alt]"):
        if tex := _tex_of_image(image):
            _write(image, tex, False)
    # Sphinx and Pandoc leave the source in the page, between backslashed brackets.
    for holder in root.query_selector_all("span.math, div.math, .arithmatex"):
        if holder.text.lstrip().startswith(("\\(", "\\[")):
            _write(holder, holder.text, False)
