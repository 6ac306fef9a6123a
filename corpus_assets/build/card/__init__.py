"""Writes `dataset_info.json`, `DATA_CLEANING.md` and the dataset card."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from corpus_assets.build.card.facts import Facts
from corpus_assets.core.columns import dtypes
from corpus_assets.core.languages import LANGUAGES
from corpus_assets.core.numerals import written
from corpus_assets.core.settings import public_name
from corpus_assets.models.tokenizer import TokenizerName
from corpus_assets.recipe.model import Recipe

FEATURE_TYPES = {pl.String: "string", pl.Float64: "float64", pl.Int64: "int64", pl.Boolean: "bool"}


def templates(package: str = __name__) -> Any:
    import jinja2

    found = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    found.filters |= {
        "percent": "{:.2%}".format,
        "n": lambda value: written(value) if isinstance(value, float) else f"{value:,}",
        "share": _share,
        "text": as_text,
        "shell": shlex.quote,
    }
    return found


def of_tokenizer(
    recipe: Recipe, named: TokenizerName, counts_tokens: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """What a card says of the tokenizer, and the files of a local one that trainers need."""
    words = {"tokenizer": public_name(recipe.tokenizer or "TOKENIZER"), "frame": ""}
    words["for_trainers"] = words["tokenizer"]
    if not counts_tokens:
        return words, {}
    words["frame"] = named.load().describe_frame()
    if named.for_trainers == named.name or not any(e.needs_tokens for e in recipe.exports.values()):
        return words, {}
    return words | {"for_trainers": named.for_trainers}, named.load().files()


def documents_of(facts: Facts, tokenizer: TokenizerName) -> dict[str, str]:
    words, copy = of_tokenizer(facts.recipe, tokenizer, bool(facts.recipe.tokens))
    values = {"facts": facts, "recipe": facts.recipe, **words}
    header = _header(facts)
    configs = [config["config_name"] for config in header["configs"]]
    card = templates().get_template("README.md.jinja").render(values, configs=configs)
    return copy | {
        "dataset_info.json": json.dumps(facts.dataset_info(), ensure_ascii=False, indent=2) + "\n",
        "DATA_CLEANING.md": templates().get_template("DATA_CLEANING.md.jinja").render(values),
        "README.md": f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{card}",
    }


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"


def as_text(value: Any) -> str:
    """Names and messages come from users' files, and must not become markup."""
    escaped = re.sub(r"[\\`*\[\]|~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(str(value).split()))
    return escaped.replace("&", "&amp;").replace("&amp; ", "& ").replace("<", "&lt;")


def _header(facts: Facts) -> dict[str, Any]:
    """The card's YAML header, which `datasets.load_dataset` reads. It declares the columns' types,
    which would otherwise be guessed from values that may all be null."""
    exports = {kind: each for kind, each in facts.recipe.exports.items() if each.loadable}
    # `load_dataset` reads all of a card's configs with one reader, so they must share a file type.
    suffixes = [Path(each.pattern).suffix for each in exports.values()]
    listed = {kind: e for kind, e in exports.items() if Path(e.pattern).suffix == suffixes[0]}
    configs: list[dict[str, Any]] = []
    infos = []
    carried = facts.columns
    for kind, export in listed.items():
        sides = (
            {"train": "", "validation": "validation/"} if facts.has_validation else {"train": ""}
        )
        files = [
            {"split": side, "path": f"{export.folder}/{below}{export.pattern}"}
            for side, below in sides.items()
        ]
        configs.append({"config_name": kind, "data_files": files, "default": not configs})
        schema = (
            pl.DataFrame(schema=dtypes(export.carrying(carried).all_columns))
            .select(export.shape)
            .schema
        )
        infos.append({"config_name": kind, "features": _features(schema)})
    return {
        "pretty_name": facts.recipe.name,
        "language": [LANGUAGES[language].code for language in facts.languages],
        "task_categories": ["text-generation"],
        **({"tags": ["synthetic"]} if facts.is_synthetic else {}),
        "configs": configs,
        "dataset_info": infos,
    }


def _features(schema: pl.Schema) -> list[dict[str, Any]]:
    def inside(dtype: Any) -> Any:
        nested = isinstance(dtype, pl.Struct)
        return (
            _features(pl.Schema(dtype.to_schema())) if nested else FEATURE_TYPES[dtype.base_type()]
        )

    return [
        {"name": name, "list": inside(dtype.inner)}
        if isinstance(dtype, pl.List)
        else {"name": name, "struct" if isinstance(dtype, pl.Struct) else "dtype": inside(dtype)}
        for name, dtype in schema.items()
    ]
