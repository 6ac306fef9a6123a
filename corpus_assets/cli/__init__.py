"""The `corpus` command. Each subcommand is imported only when it runs, so `--help` is quick."""

import argparse
import importlib
import io
import sys
from pathlib import Path

from corpus_assets.cli.interrupts import interruptible
from corpus_assets.cli.resources import importing, in_one_stack, limit_resources
from corpus_assets.core.errors import CorpusError, in_words

TEMPLATES = Path(__file__).parents[1] / "templates"


def _positive(text: str) -> int:
    if not (digits := text.replace("_", "")).isdecimal() or int(digits) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1")
    return int(digits)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corpus", description="Turns raw Chinese and English text into training corpora."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(
        name: str, about: str, under: argparse._SubParsersAction = commands
    ) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = under.add_parser(name, help=about, description=about)
        added.set_defaults(module=name)
        return added

    init = command("init", "Write a recipe that runs as it is.")
    init.add_argument("folder", type=Path, metavar="FOLDER")
    templates = sorted(path.parent.name for path in TEMPLATES.glob("*/recipe.yaml"))
    init.add_argument(
        "--template", choices=templates, help="default: domain with --from, else industry"
    )
    init.add_argument(
        "--from",
        dest="files",
        nargs="+",
        action="extend",
        metavar="FILES",
        help="your files, folders or patterns, in place of the sample text",
    )
    init.add_argument("--encoding", help="of those files that are not UTF-8, such as gb18030")

    build = command("build", "Materialize what is out of date, and show the funnel.")
    build.add_argument("recipe", type=Path, metavar="RECIPE")
    for dimension in ("category", "language"):
        build.add_argument(f"--{dimension}", action="append", help="only this one; may be repeated")
    build.add_argument("--until", metavar="STAGE", help="stop after this stage")
    build.add_argument(
        "--take-over", action="store_true", help="use an output that belongs to another recipe"
    )
    build.add_argument("--workers", type=_positive, metavar="N", help="default: one a core")

    status = command("status", "Show each stage's counts, and what is out of date and why.")
    status.add_argument("recipe", type=Path, metavar="RECIPE")
    status.add_argument("--json", dest="as_json", action="store_true")

    why = command("why", "Show one document's way through every stage.")
    why.add_argument("recipe", type=Path, metavar="RECIPE")
    why.add_argument("id", nargs="?", metavar="ID", help="its id, or its key")
    why.add_argument("--text", metavar="PHRASE", help="find it by a phrase instead")
    why.add_argument("--most", type=_positive, default=5, metavar="N", help="documents to show")

    browse = command("browse", "Read any document and its fate in a web browser, on loopback.")
    browse.add_argument("recipe", type=Path, metavar="RECIPE")
    browse.add_argument("--port", type=_positive, default=3100)
    browse.add_argument("--version", metavar="NAME", help="a version, in place of the latest build")

    report = command("report", "Write an HTML page on what each stage kept and dropped.")
    report.add_argument("recipe", type=Path, metavar="RECIPE")

    diff = command("diff", "Show what building the edited recipe would change.")
    diff.add_argument("recipe", type=Path, metavar="RECIPE")
    ways = diff.add_mutually_exclusive_group()
    ways.add_argument(
        "--measure", action="store_true", help="measure new documents, but ask no LLM"
    )
    ways.add_argument(
        "--against", metavar="NAME", help="instead, compare the export with a version"
    )
    diff.add_argument("--json", dest="as_json", action="store_true")
    diff.add_argument("--workers", type=_positive, metavar="N", help="default: one a core")

    tag = command("tag", "Keep the current export as a version, which no build or gc changes.")
    tag.add_argument("recipe", type=Path, metavar="RECIPE")
    tag.add_argument("name", metavar="NAME")

    versions = command("versions", "List the versions, or delete one.")
    versions.add_argument("recipe", type=Path, metavar="RECIPE")
    ways = versions.add_mutually_exclusive_group()
    ways.add_argument("--delete", metavar="NAME")
    ways.add_argument("--json", dest="as_json", action="store_true")

    plan = command("plan", "Show what a mixture would deliver, and export nothing.")
    plan.add_argument("recipe", type=Path, metavar="RECIPE")
    plan.add_argument("--json", dest="as_json", action="store_true")
    plan.add_argument("--workers", type=_positive, metavar="N", help="default: one a core")

    compare = command("compare", "Train small models on each corpus, and say which is better.")
    compare.add_argument(
        "arms",
        nargs="+",
        metavar="ARM",
        help="A.yaml, A.yaml:STAGE, MIX.yaml:PHASE, A.yaml@VERSION or files; or a comparison",
    )
    compare.add_argument(
        "--eval", dest="files", nargs="+", action="extend", metavar="FILE", help="text to score on"
    )
    compare.add_argument(
        "--tokens", type=_positive, metavar="N", help="for each model; default: up to a million"
    )
    compare.add_argument(
        "--seeds", type=_positive, metavar="N", help="models for each arm; default: 3"
    )
    compare.add_argument(
        "--model", metavar="M", help="a base model to train further, in place of a tiny one"
    )
    compare.add_argument("--repeat", action="store_true", help="repeat an arm that is too small")
    compare.add_argument(
        "--dry-run", action="store_true", help="say how long it would take, and train nothing"
    )
    compare.add_argument("--json", dest="as_json", action="store_true")
    compare.add_argument("--workers", type=_positive, metavar="N", help="default: one a core")

    verify = command("verify", "Check the checksum of every stored, exported and tagged file.")
    verify.add_argument("recipe", type=Path, metavar="RECIPE")

    gc = command("gc", "Free what no manifest needs. Versions, verdicts and downloads stay.")
    gc.add_argument("recipe", type=Path, metavar="RECIPE")
    gc.add_argument("--dry-run", action="store_true", help="list the files, and remove none")

    ui = command("ui", "Serve the Dagster UI and run its daemon, on loopback.")
    ui.add_argument("recipes", type=Path, nargs="+", metavar="RECIPE")
    ui.add_argument("--port", type=_positive, default=3000)

    judge = command("judge", "Work on the judge.").add_subparsers(metavar="COMMAND", required=True)
    train = command("train", "Train the embedded judge's quality model on your labels.", judge)
    train.add_argument("labels", type=Path, metavar="LABELS", help="rows with `text` and `keep`")
    train.add_argument("--output", type=Path, default=Path("quality.safetensors"), metavar="FILE")

    score = command("eval", "Score the recipe's judge on your labels.", judge)
    sample = command(
        "try", "Try judge, annotate or rewrite on a few documents, and forecast the cost.", judge
    )
    for module, each in (("judge_eval", score), ("judge_try", sample)):
        each.set_defaults(module=module)
        each.add_argument("recipe", type=Path, metavar="RECIPE")
        each.add_argument("--stage", metavar="NAME", help="which stage, if there are several")
        each.add_argument("--most", type=_positive, default=20, metavar="N", help="texts to show")
    score.add_argument("labels", type=Path, metavar="LABELS", help="rows with `text` and `keep`")
    score.add_argument("--category", help="test the topic too, as this category's")
    for each in (train, score):
        each.add_argument("--encoding", default="utf-8", help="of a file without a byte-order mark")
    sample.add_argument("--documents", type=_positive, default=20, metavar="N", help="to judge")
    sample.add_argument("--workers", type=_positive, metavar="N", help="default: one a core")
    return parser


def _run(arguments: list[str] | None) -> int:
    options = vars(_parser().parse_args(arguments))
    limit_resources(options.get("workers"))
    with importing():
        command = importlib.import_module(f"corpus_assets.cli.{options.pop('module')}")
    return command.run(**options)


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # messages quote Chinese, whatever the locale
            stream.reconfigure(errors="backslashreplace")
    try:
        with interruptible():
            return in_one_stack(lambda: _run(arguments))
    except BrokenPipeError:
        return 141
    except (CorpusError, OSError) as error:
        print(f"Error: {in_words(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. What was finished is kept.", file=sys.stderr)
        return 130
