"""Edits a template's recipe to read the user's files, and says what it left out."""

import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import webencodings
import yaml

from corpus_assets.cli import TEMPLATES
from corpus_assets.cli.init.entries import reached
from corpus_assets.cli.init.survey import Listing, Survey, survey
from corpus_assets.core.categories import KNOWN
from corpus_assets.core.columns import SCORES
from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import DEFAULT_LANGUAGES, LANGUAGES
from corpus_assets.core.places import shown
from corpus_assets.sources import industry_corpus

MOST_PRINTED = 20


def fitted_recipe(
    template: str | None, arguments: list[str], home: Path, encoding: str | None
) -> str:
    if encoding and not webencodings.lookup(encoding):
        raise CorpusError(f"`{encoding}` is no encoding. Try gb18030, big5 or windows-1252.")
    listing = Listing(arguments, home)
    template = template or ("industry" if listing.is_industry_corpus else "domain")
    recipe = (TEMPLATES / template / "recipe.yaml").read_text(encoding="utf-8")
    if "sources" not in (model := yaml.safe_load(recipe)):
        raise CorpusError(
            "--from fits a corpus to your files. Name them in the mixture's `components`."
        )
    found = survey(listing, model["sources"][0], template == "domain", encoding)
    for path, why in list(found.left_out.items())[:MOST_PRINTED]:
        print(_one_line(f"Skipped {shown(path)}: {why}"))
    if not found.sources:
        raise CorpusError(f"Nothing can be read in {' '.join(arguments)}.")
    if (more := len(found.left_out) - MOST_PRINTED) > 0:
        print(f"And {more:,} more files, which the recipe lists at its end.")
    if template in ("domain", "web"):
        languages = [each for each in LANGUAGES if found.languages[each]] or [*DEFAULT_LANGUAGES]
        for source in found.sources if len(languages) == 1 else []:
            # Or a file in another language would be taken for the recipe's only one.
            if "{language}" not in source["path"]:
                source.setdefault("language", "auto")
        fit = _with_exchanges if template == "domain" else _for_own_crawl
        recipe = fit(recipe, found)
    else:
        told = (source.get("language") for source in found.sources)
        languages = [*model["languages"], *(each for each in told if isinstance(each, str))]
        recipe = _for_plain_files(recipe, found)
    recipe = _with_page_cleaning(recipe, found.with_pdfs)
    categories = [slug for slug in KNOWN if slug in found.categories]
    recipe = re.sub(
        r"(?m)^languages:.*", f"languages: [{', '.join(dict.fromkeys(languages))}]", recipe
    )
    recipe = _with_block(recipe, "categories", categories)
    recipe = _with_block(recipe, "sources", found.sources)
    for source in (source for source in found.sources if "html" in source):
        print(_one_line(f"Taking {', '.join(source['html'])} of {source['path']} as HTML"))
    for source in (source for source in found.sources if "text" in source):
        text = json.dumps(source["text"], ensure_ascii=False)
        print(_one_line(f"Taking {text} as the text of {source['path']}"))
    for note in (notes := _notes(found, template)):
        print(_one_line(note))
    comments = [*notes, *_left_out(found, home)]
    ending = "".join(f"# {_one_line(line)}".rstrip() + "\n" for line in comments)
    return _without_overrides(recipe, categories) + (ending and f"\n{ending}")


def _one_line(text: str) -> str:
    """A file's name may hold a line end, which would end a comment, or a control character."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class _Dumper(yaml.SafeDumper):
    """Writes a list of words on one line, and a template with its line ends as `\\n`."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if "\n" in text else None
    ),
)
_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq", items, all(isinstance(each, str) for each in items)
    ),
)


def _with_block(recipe: str, key: str, value: Any) -> str:
    # Through JSON, so that entries with the same settings do not become YAML aliases.
    plain = json.loads(json.dumps(value))
    dumped = yaml.dump(plain, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=84)
    block = f"{key}:\n{textwrap.indent(dumped, '  ')}"
    # A top-level key's block ends at the first empty line.
    return re.sub(rf"(?m)^{key}:.*\n(?:.+\n)*", lambda _: block, recipe)


def _with_exchanges(recipe: str, found: Survey) -> str:
    """Gives dedup's override to the data sets with chats and questions, or takes it out."""
    datasets = found.exchanges
    start = recipe.index("      # Chats")
    override = recipe[start : recipe.index("\n\n", start) + 1]
    names = json.dumps(sorted(datasets), ensure_ascii=False)
    return recipe.replace(override, override.replace("[faq, chats]", names) if datasets else "")


def _for_own_crawl(recipe: str, found: Survey) -> str:
    """The sample's list of domains goes with its source, so this says how to add one."""
    advice = "# To leave sites out, give a source `where: {url: {not_in_domains: blocked.txt}}`."
    return recipe.replace("\nsources:", f"\n{advice}\nsources:")


def _with_page_cleaning(recipe: str, datasets: set[str]) -> str:
    if not datasets or re.search(r"(?m)^  - clean_(markdown|book)", recipe):
        return recipe
    names = json.dumps(sorted(datasets), ensure_ascii=False)
    stage = (
        "  # Removes the running headers and page numbers of PDFs.\n"
        f"  - clean_markdown:\n      only: {{dataset: {names}}}\n\n"
    )
    return recipe.replace("\nstages:\n", f"\nstages:\n{stage}")


def _for_plain_files(recipe: str, found: Survey) -> str:
    """Takes out of the `industry` recipe what only IndustryCorpus2's files have."""
    if not all(map(industry_corpus.locate, found.taken)):  # ids may be no more than row numbers
        ids = "[text]  # add `id` if ids identify documents, and `near` for lightly edited copies"
        recipe = re.sub(r"\[id, text\].*", ids, recipe)
    columns = {name.lower() for file in found.taken.values() for name in file.columns}
    lacking = [name for name in SCORES if name not in columns]
    for key in lacking + ["on_null"] * (len(lacking) == len(SCORES)):
        recipe = re.sub(rf"(?m)^ +{key}:.*\n", "", recipe)
    return recipe


def _without_overrides(recipe: str, categories: list[str]) -> str:
    """Takes out the overrides for categories that the recipe no longer has."""
    override = re.compile(r"^( +)- where: \{category: (\w+).*\n(?:\1 .*\n)*", re.M)
    return override.sub(lambda match: match[0] if match[2] in categories else "", recipe)


def _notes(found: Survey, template: str) -> list[str]:
    refused = {n: why for file in found.taken.values() for n, why in file.not_carried.items()}
    notes = [f"The column `{name}` is not in `columns`: {why}." for name, why in refused.items()]
    notes += [
        f"In {path.name}, {file.without_question:,} of the first rows have an answer and no "
        "question. If cells were merged, fill the question in on every row."
        for path, file in found.taken.items()
        if file.without_question
    ][:MOST_PRINTED]
    problems = [(path, file.problem) for path, file in found.taken.items() if file.problem]
    notes += [f"{path.name} will give no text ({why})." for path, why in problems[:MOST_PRINTED]]
    if template in ("domain", "web") and (others := found.languages["other"]):
        notes.append(
            f"Documents whose language cannot be told will be dropped: {others:,} so far. "
            "To keep them, give their source `other_languages: keep`."
        )
    return notes


def _left_out(found: Survey, home: Path) -> list[str]:
    by_cause = defaultdict(list)
    for path, why in found.left_out.items():
        by_cause[why].append(f"  {reached(path, home)}")
    return [line for why, paths in by_cause.items() for line in [f"Left out ({why}):", *paths]]
