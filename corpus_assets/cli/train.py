"""`corpus judge train`: a quality model for the embedded judge, from labelled texts."""

from pathlib import Path

from corpus_assets.cli import display
from corpus_assets.models.training import train
from corpus_assets.readers.labels import read_labels


def run(labels: Path, output: Path, encoding: str) -> int:
    table = read_labels(labels, encoding)
    model, evaluations = train(table)
    output.parent.mkdir(parents=True, exist_ok=True)
    model.save(output)
    headers = ["language", "texts", "AUC", "threshold", "good kept", "bad dropped"]
    rows = [
        [
            *[each.language, f"{each.rows:,}", f"{each.auc:.3f}", f"{each.threshold:.3f}"],
            *[f"{each.good_kept:.1%}", f"{each.bad_dropped:.1%}"],
        ]
        for each in evaluations
    ]
    display.show_table(headers, rows, set(headers[1:]))
    print(f"The figures are cross-validated. To use the model: judge: {{weights: {output}}}")
    return 0
