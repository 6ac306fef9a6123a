"""Writes code as Markdown, with its indents and its language."""

import re
from itertools import islice

from lxml import etree

from corpus_assets.readers.html.spacing import hardened, one_line
from corpus_assets.readers.html.tree import Node, classes_of, empty, text_of

_LANGUAGE = re.compile(
    r"(?:\blang(?:uage)?-|\bhighlight-(?:source-)?|brush:\s*|sourceCode )([\w+#]+)"
)
_NO_LANGUAGE = {"default", "none", "text", "plain", "plaintext", "auto", "undefined", "nohighlight"}
_LINE_NUMBERS = {"linenos", "lineno", "line-numbers-rows", "pre-numbering", "hljs-ln-numbers"}
_LINE_NUMBERS |= {"gutter", "rouge-gutter", "line-number", "lnt", "ln"}
_LINES = {"div", "p", "li", "tr"}


def remove_line_numbers(root: Node) -> None:
    for pre in list(root.iter("pre")):
        for node in [*islice(pre.iterancestors(), 2), *pre.iter()]:
            if _LINE_NUMBERS.intersection(classes_of(node)) and not re.search(
                r"[^\d\s.]", text_of(node)
            ):
                empty(node)


def _language(pre: Node) -> str:
    for node in (pre.find("code"), pre, *islice(pre.iterancestors(), 2)):
        if node is None:
            continue
        in_class = _LANGUAGE.search(node.get("class", ""))
        name = node.get("data-lang") or node.get("data-language")
        name = (name or (in_class[1] if in_class else "")).lower()
        if re.fullmatch(r"[\w+#-]+", name) and name not in _NO_LANGUAGE:
            return name
    return ""


def _ticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _code_of(pre: Node) -> str:
    """Highlighters often put each line in an element of its own, with no line end."""
    unbroken = "\n" not in text_of(pre).strip()
    pieces = [""]
    for event, node in etree.iterwalk(pre, events=("start", "end")):
        if event == "start":
            text = "\n" if node.tag == "br" else node.tag != "button" and node.text
        else:
            text = (node is not pre and node.tail) or ""
            is_line = node.tag in _LINES or (
                unbroken and (node.tag == "code" or "line" in classes_of(node))
            )
            if is_line and not pieces[-1].endswith("\n") and not text.startswith("\n"):
                pieces.append("\n")
        if text:
            pieces.append(text)
    return "".join(pieces).replace("\xa0", " ")


def fenced(pre: Node) -> str:
    code = "\n".join(line.rstrip() for line in _code_of(pre).split("\n"))
    if not (code := code.strip("\n")):
        return ""
    fence = _ticks(code, 3)
    return hardened(f"{fence}{_language(pre)}\n{code}\n{fence}")


def inline_code(text: str) -> str:
    if not (code := one_line(text)):
        return text
    ticks = _ticks(code, 1)
    padding = " " if "`" in code else ""
    return f"{ticks}{padding}{code}{padding}{ticks}"
