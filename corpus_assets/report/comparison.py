"""A comparison's `export` step: its verdicts, as JSON and as a page with the loss curves."""

import io
import json
from typing import Any

import numpy as np

from corpus_assets.build.card.charts import chart
from corpus_assets.build.comparison.budget import BudgetStep
from corpus_assets.build.comparison.trials import TrialsStep, figure_of
from corpus_assets.build.runtime import Runtime
from corpus_assets.build.step import CorpusStep, Inputs, Step
from corpus_assets.core.counts import Counts
from corpus_assets.core.keys import cache_key
from corpus_assets.core.partitions import Partition
from corpus_assets.core.settings import public_name
from corpus_assets.report.rendering import pages
from corpus_assets.store.journal import PUBLISHED, published_key
from corpus_assets.store.manifest import Manifest
from corpus_assets.store.publishing import publish
from corpus_assets.training.verdict import judged

VERSION = 1
PAGE, DATA = "comparison.html", "comparison.json"


class ResultStep(CorpusStep):
    """Its manifest's `details` hold the result, as it is in `DATA`."""

    def __init__(self, trials: TrialsStep, untrained: list[Step]) -> None:
        description = "Which arm is better on each evaluation file, with the loss curves."
        super().__init__(trials.workspace, "export", description, {}, {}, [trials, *untrained])
        self.trials, self.comparison = trials, trials.budget.comparison

    def needs(self, partition: Partition | None) -> list[tuple[Step, Partition | None]]:
        return [*super().needs(None), *self.trials.needs(None)]

    def made_from(self, inputs: Inputs) -> dict[str, str]:
        told = [(manifest.counts, manifest.details) for manifest in inputs.values()]
        names = self.comparison.name, [arm.name for arm in self.comparison.arms]
        return {
            "the recipe": cache_key(VERSION, names, told),
            PUBLISHED: published_key(self.workspace.store),
        }

    def run(self, inputs: Inputs, runtime: Runtime) -> Manifest:
        by_arm = {
            arm.name: [
                inputs["trials", p] for p in self.comparison.partitions if p.category == arm.slug
            ]
            for arm in self.comparison.arms
        }
        result, curves = self._result(by_arm, inputs), _curves(by_arm)
        page = (
            pages()
            .get_template(PAGE)
            .render(
                result=result,
                notes=notes_on(result),
                rows=rows_of(result),
                curves=curves[curves.index("<svg") :],
            )
        )
        documents = {PAGE: page, DATA: json.dumps(result, ensure_ascii=False, indent=2) + "\n"}
        manifest = publish(self.workspace.store, {}, documents, self.comparison.texts, runtime.say)
        trials = len(self.comparison.partitions)
        manifest.counts = Counts(rows_in=trials, rows_out=trials)
        manifest.details, manifest.picture = [result], curves
        return manifest

    def _result(self, by_arm: dict[str, list[Manifest]], inputs: Inputs) -> dict[str, Any]:
        store, training = self.workspace.store, self.comparison.training
        budget, model = inputs["budget", None], training.model
        tables = {arm: [store.read_table(m.files[0]) for m in each] for arm, each in by_arm.items()}
        verdicts = {}
        for name in self.comparison.evaluations:
            mine = {
                arm: [table.filter(file=name) for table in each] for arm, each in tables.items()
            }
            sizes = next(iter(mine.values()))[0]["bytes"].to_numpy()
            bits = {
                arm: np.array([t["bits"].to_numpy() for t in each]) for arm, each in mine.items()
            }
            verdicts[name] = judged(bits, sizes) | {
                "documents": len(sizes),
                "bytes": int(sizes.sum()),
            }
            if model:
                verdicts[name]["untrained"] = inputs["untrained", None].figures[figure_of(name)]
        return {
            "name": self.comparison.name,
            "model": model and public_name(model),
            "tokens": budget.figures["tokens"],
            "limited_by_an_arm": budget.figures["budget"] < training.wanted_tokens,
            "seeds": self.comparison.seeds,
            "arms": arms_of(self.trials.budget, inputs),
            "eval": verdicts,
        }


def arms_of(budget: BudgetStep, inputs: Inputs) -> dict[str, dict[str, Any]]:
    """What was taken out of each arm, and whether it is repeated."""
    arms = {}
    for step, details in zip(budget.samples, inputs["budget", None].details, strict=True):
        counts = inputs[step.name, None].counts
        arms[step.arm.name] = {
            "documents": counts.rows_in,
            "removed_as_evaluation_text": counts.dropped,
            "cut_as_evaluation_text": counts.changed,
            "shortened": counts.tallies["shortened"],
            "shortened_share": round(
                counts.tallies["shortened_chars"] / max(1, counts.chars_in), 4
            ),
            "repeated_by_plan": counts.tallies["repeated_by_plan"],
            "epochs": round(details["epochs"], 2),
            "repeated": details["epochs"] > 1 or counts.tallies["repeated_by_plan"] > 0,
        }
    return arms


def notes_on_arms(arms: dict[str, dict[str, Any]]) -> list[str]:
    notes = []
    for name, arm in arms.items():
        removed, cut = arm["removed_as_evaluation_text"], arm["cut_as_evaluation_text"]
        facts = [f"{removed:,} of {arm['documents']:,} documents removed as evaluation text"]
        facts += [f"{cut:,} more lost a passage of it"] * bool(cut)
        if arm["shortened"]:
            facts.append(
                f"{arm['shortened']:,} long ones shortened, "
                f"which leaves out {arm['shortened_share']:.0%} of the arm"
            )
        if arm["repeated_by_plan"]:
            facts.append(f"its phase repeats {arm['repeated_by_plan']:,} documents")
        if arm["epochs"] > 1:
            facts.append(f"it is too small, and was repeated for {arm['epochs']:g} epochs")
        notes.append(f"{name}: {'; '.join(facts)}.")
    return notes


def notes_on(result: dict[str, Any]) -> list[str]:
    """What a reader has to know beside the table."""
    model = (
        f"{result['model']} was trained further" if result["model"] else "A tiny model was trained"
    )
    limited = ", which is all that the smallest arm has" * result["limited_by_an_arm"]
    notes = [
        f"{model} on {result['tokens']:,} tokens of each arm{limited}. Seeds: {result['seeds']}."
    ]
    notes += notes_on_arms(result["arms"])
    if not result["model"]:
        notes.append("So small a model is not shown to predict a large one.")
    return notes


def rows_of(result: dict[str, Any]) -> list[dict[str, str]]:
    """The table: for each evaluation file, the arms from the best, each against the best."""
    rows = []
    for name, verdict in result["eval"].items():
        best = verdict["differences"][0]["lower"]
        behind = {each["higher"]: each for each in verdict["differences"] if each["lower"] == best}
        for arm in [best, *behind]:
            row = {
                "eval": name,
                "arm": arm,
                "bits per byte": f"{verdict['arms'][arm]['bits_per_byte']:.4f}",
            }
            gap = behind.get(arm, {})
            row["behind the lowest"] = f"{gap['difference']:+.4f}" if gap else ""
            row["95% interval"] = (
                "{:+.4f} to {:+.4f}".format(*gap["interval"]) if gap.get("interval") else ""
            )
            rows.append(row)
        if "untrained" in verdict:
            rows.append(
                dict.fromkeys(row, "")
                | {
                    "eval": name,
                    "arm": "(untrained)",
                    "bits per byte": f"{verdict['untrained']:.4f}",
                }
            )
    return rows


def _curves(by_arm: dict[str, list[Manifest]]) -> str:
    from matplotlib.ticker import EngFormatter

    with chart(6, 3.2, svg := io.StringIO()) as axes:
        lines = []
        for number, manifests in enumerate(by_arm.values()):
            for manifest in manifests:
                points = np.array(manifest.details[0]["curve"])
                [line] = axes.plot(*points.T, f"C{number}", linewidth=1, alpha=0.8)
            lines.append(line)
        axes.set(xlabel="tokens", ylabel="training loss, in bits a token")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.legend(lines, list(by_arm), frameon=False)
    return svg.getvalue()
