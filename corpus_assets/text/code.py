"""Recognises source code that has no fence around it: some paragraphs, or a whole file."""

import ast
import json
import re
import warnings
from collections.abc import Iterator

from corpus_assets.text.file_kinds import is_braced, is_page_or_settings

# No program is longer, and parsing takes many times a text's size in memory.
LONGEST_PROGRAM = 2**21
_FILE = "<document>"
warnings.filterwarnings("ignore", module=_FILE)  # Python warns of odd escapes as it parses

_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|->)[A-Za-z_]\w*+|\[[^\]\n]{0,40}\])*+"
# Each pattern starts with a line end, which `re` finds much faster than it tries every place.
_STATEMENT = re.compile(
    rf"""\n[ \t]*+(?:
      (?:async\ )?def\ \w+\ ?[(\r\n] | class\ \w+(?:\ ?[:({{<]|\ extends) | @{_NAME}(?:\(|\r?$)
      | import\ (?:[\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)*);?\r?$|[({{*"']|\w+\ from\ ["'])
      | from\ [\w.]+\ import\  | \#(?:include|define|ifn?def|endif|pragma|!/|\[) | //[ /!] | /\*
      | (?:package|using|use)\ [\w.:]+(?:;|\r?$)(?<![a-z]\.) | >>>\  | \$\ [a-z./] | \}}
      | (?:const|let|var|val)\ (?:mut\ )?[\w{{\[][^=\n]{{0,60}}=
      | (?:pub\ |export\ )?(?:function|func|fn|fun)\ [^(\n]{{0,40}}\(
      | (?:if|elif|while|with|except)\b[^\n]{{0,200}}?[=<>(\[_][^\n]{{0,200}}:\r?$
      | for\ \w+(?:,\ \w+)*\ in\ \S+(?:,\ \S+)*:\r?$ | (?:else|try|finally|except):\r?$
      | (?:return|raise|yield|assert|await)\ {_NAME}(?:\(|;|\r?$|\ [-+*/=<>]=?\ )
      | (?:SELECT\ [*a-z(]|INSERT\ INTO\ |CREATE\ (?:TABLE|INDEX|VIEW)\ |(?:GROUP|ORDER)\ BY\ [a-z]
          |(?:FROM|WHERE|JOIN|UPDATE)\ [a-z_(])
      | (?:sudo|pip3?|apt(?:-get)?|npm|git|docker|kubectl|curl|wget|conda|mkdir|chmod)\ [-a-z]
      | "[\w.-]+":\ ["\[{{\dtfn]
      | {_NAME}(?:\ [-+*/|:]?=\ |=|\ <-\ )[^\s=] | {_NAME}\([^\n]*+(?<=[)(,;])
    )""",
    re.M | re.X,
)
_ENDING = re.compile(r"\n(?:(?<=[{]\n)|(?<=[{]\r\n)|(?<=\w\(\);\n)|(?<=[\"']\);\n))")
_NEUTRAL = re.compile(r"\s*+(?:[#*]|//|--|[)\]}]|\"\"\"|'{3})|[ \t]")
_BEYOND_ASCII = r"\u00c0-\u1fff\uac00-\ud7a3"  # other alphabets, and Korean
_SENTENCE = re.compile(
    rf"(?:[A-Za-z'{_BEYOND_ASCII}]++,? ++){{7}}[a-z{_BEYOND_ASCII}]"
    r"|[\u3041-\u30ff\u4e00-\u9fff]{8}|[\u0e00-\u109f\u1780-\u17ff]{24}"
)
_BLANK = re.compile(r"\n[ \t\r]*+(?=\n)")
_STATEMENTS = (ast.Assign, ast.If, ast.For, ast.While, ast.With, ast.Try, ast.Assert)
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# A paragraph is looked for this far from a line of code, which keeps the time linear.
_REACH = 4000


def parsed_python(text: str) -> ast.Module | None:
    try:
        return ast.parse(text.removeprefix("\ufeff"), _FILE)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_python(text: str) -> bool:
    """A line such as `Note: none` parses too, so a program needs a statement that does work."""
    body = module.body if len(text) <= LONGEST_PROGRAM and (module := parsed_python(text)) else []
    doing = sum(isinstance(getattr(each, "value", None), ast.Call) for each in body)
    doing += sum(isinstance(each, _STATEMENTS) for each in body)
    return doing > 1 or any(isinstance(each, _DEFINITIONS) for each in body)


def is_program(text: str, found: list[tuple[int, int]]) -> bool:
    """Whether the whole text is code. `found` has its `stretches`."""
    if text.startswith(("#!/", "<?php", "<?xml")) or is_python(text) or _is_json(text):
        return True
    if is_page_or_settings(text) or is_braced(text):
        return True
    if len(text) > LONGEST_PROGRAM or not found or "\n```" in text or "\n" not in text.strip():
        return False
    starts, ends = [0, *(end for _, end in found)], [*(start for start, _ in found), len(text)]
    rest = (line for a, b in zip(starts, ends, strict=True) for line in text[a:b].split("\n"))
    prose = sum(len(line) for line in rest if not _NEUTRAL.match(line))
    code = sum(end - start for start, end in found)
    return code > 10 * prose and 4 * code > len(text)


def _is_json(text: str) -> bool:
    try:
        return text[:2].strip() in ("{", '{"', "[", "[{") and bool(json.loads(text))
    except (ValueError, RecursionError):
        return False


def stretches(text: str) -> list[tuple[int, int]]:
    """The start and end of each run of code lines, with the lines that belong to them."""
    lined = f"\n{text}\n"
    # A line's place in `text` is that of the line end before it in `lined`.
    starts = {match.start() for match in _STATEMENT.finditer(lined)}
    starts.update(lined.rfind("\n", 0, match.start()) for match in _ENDING.finditer(lined))
    found: list[tuple[int, int]] = []
    done = 0
    for start in sorted(starts):
        if start >= done:
            first, done = _paragraph(text, start, done)
            found += _within(text, first, done, starts)
            if found and found[-1][1] >= done:
                done = _with_indented(text, done)
                found[-1] = found[-1][0], done
    return found


def _paragraph(text: str, at: int, least: int) -> tuple[int, int]:
    blanks = [each.end() + 1 for each in _BLANK.finditer(text, max(least, at - _REACH), at)]
    first = blanks[-1] if blanks else least if at - least < _REACH else at
    if blank := _BLANK.search(text, at, at + _REACH):
        return first, blank.start()
    end = text.find("\n", at + _REACH)
    return first, len(text) if end < 0 else end


def _within(text: str, first: int, last: int, starts: set[int]) -> Iterator[tuple[int, int]]:
    """A paragraph's runs of lines that have a statement and no sentence of prose. A line of prose
    may resemble a statement by chance, so one that lies between two sentences does not count."""
    run: list[tuple[int, int]] = []
    at, after_prose = first, False
    for line in [*text[first:last].split("\n"), None]:
        is_prose = line is not None and _is_prose(line, at in starts, bool(run))
        if line is not None and not is_prose:
            run.append((at, at + len(line)))
        else:
            statements = sum(start in starts for start, _ in run)
            if 4 * statements >= len(run) and statements > (after_prose or is_prose):
                yield run[0][0], run[-1][1]
            run, after_prose = [], True
        at += len(line or "") + 1


def _is_prose(line: str, is_statement: bool, in_run: bool) -> bool:
    if in_run and _NEUTRAL.match(line):  # a comment or a docstring
        return False
    return bool(_SENTENCE.search(re.split("[\"'#]|//", line[:300])[0] if is_statement else line))


def _with_indented(text: str, end: int) -> int:
    """Indented paragraphs after code go on with it, as in a function with blank lines."""
    return _INDENTED.match(text, end).end()  # type: ignore[union-attr]


_INDENTED = re.compile(
    r"(?:(?:\n[ \t\r]*+(?=\n))*+\n(?:[ \t]++[^\n]++|[})\]][^\n]{0,4}+$))*+", re.M
)
