"""Writes code as Markdown, with its indents and its language."""

import re

from corpus_assets.readers.html.spacing import hardened, one_line
from corpus_assets.readers.html.tree import Node, remove

_LANGUAGE = re.compile(
    r"(?:\blang(?:uage)?-|\bhighlight-(?:source-)?|brush:\s*|sourceCode )([\w+#]+)"
)
_NO_LANGUAGE = {"default", "none", "text", "plain", "plaintext", "auto", "undefined", "nohighlight"}
_LINE_NUMBERS = (
    ".linenos, .lineno, .linenodiv, .line-numbers-rows, .pre-numbering, .hljs-ln-numbers, "
    "td.gutter, td.rouge-gutter, span.line-number, span.lnt, span.ln"
)


def remove_line_numbers(root: Node) -> None:
    if root.query_selector("pre") is not None:
        remove(root, _LINE_NUMBERS)


def _language(pre: Node) -> str:
    parent = pre.parent_element
    for node in (pre.query_selector("code"), pre, parent, parent and parent.parent_element):
        if node is None:
            continue
        in_class = _LANGUAGE.search(node.getattr("class", ""))
        name = node.getattr("data-lang") or node.getattr("data-language")
        name = (name or (in_class[1] if in_class else "")).lower()
        if re.fullmatch(r"[\w+#-]+", name) and name not in _NO_LANGUAGE:
            return name
    return ""


def _ticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def fenced(pre: Node) -> str:
    remove(pre, "button, script, style")
    text_node = pre.owner_document.create_text_node
    # Highlighters often put each line in an element of its own, with no line end.
    for line in pre.query_selector_all("br"):
        line.replace_with(text_node("\n"))
    lines = pre.query_selector_all("div, p, li, tr")
    if not lines and "\n" not in pre.text.strip():
        lines = pre.query_selector_all("code + code, span.line + span.line")
        for line in lines:
            line.before(text_node("\n"))
    else:
        for line in reversed(list(lines)):
            follower = line.next
            ended = follower is not None and follower.tag == "#text" and follower.text[:1] == "\n"
            if not ended and not line.text.endswith("\n"):
                line.append(text_node("\n"))
    code = "\n".join(line.rstrip() for line in pre.text.replace("\xa0", " ").split("\n"))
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
