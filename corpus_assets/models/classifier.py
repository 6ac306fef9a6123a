"""Scores texts with a transformers sequence classifier, in batches, on the GPU if there is one."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from corpus_assets.core.errors import CorpusError, suggest
from corpus_assets.models.pretrained import pretrained

# A text is padded to a multiple of this, so its score does not depend on the others in its batch.
PAD_TO = 32
CHARS_A_TOKEN = 16  # more than any tokenizer averages, so no more of a text has to be tokenized
TEXTS_AT_ONCE = 4096
DECIMALS = 5
POSITIVE = ("label_1", "positive", "pos", "1", "true", "yes")


class Classifier:
    def __init__(self, name: str, before_gpu: Callable[[], None]) -> None:
        self._tokenizer, self._model = pretrained(
            "AutoModelForSequenceClassification", name, "classifier", "model", whole=True
        )
        import torch

        if torch.cuda.is_available():
            before_gpu()
            self._model.to("cuda")
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token
        if self._model.config.pad_token_id is None:
            self._model.config.pad_token_id = self._tokenizer.pad_token_id

    def scores(self, texts: pl.Series, label: str | None, tokens: int, batch: int) -> np.ndarray:
        """A regression's value, or the probability of a label."""
        index, config = self._index_of(label), self._model.config
        positions = getattr(config, "max_position_embeddings", None) or tokens
        tokens = min(tokens, self._tokenizer.model_max_length, positions)
        openings = texts.str.strip_chars_start().str.head(tokens * CHARS_A_TOKEN)
        logits = np.zeros((len(texts), config.num_labels))
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            some = openings.slice(start, TEXTS_AT_ONCE).to_list()
            logits[start : start + len(some)] = self._logits(some, tokens, batch)
        if config.problem_type == "multi_label_classification":
            scores = 1 / (1 + np.exp(-logits[:, index]))
        elif config.num_labels == 1 or config.problem_type == "regression":
            scores = logits[:, index]
        else:
            scores = 1 / np.exp(logits - logits[:, [index]]).sum(axis=1)
        return scores.round(DECIMALS)

    def _index_of(self, label: str | None) -> int:
        labels = {name.lower(): index for index, name in self._model.config.id2label.items()}
        names = list(self._model.config.id2label.values())
        if label is not None and label.lower() not in labels:
            raise CorpusError(f"The classifier has no label `{label}`. {suggest(label, names)}")
        # Of two named labels, either may be the good one.
        if (
            label is None
            and len(labels) > 1
            and (len(labels) > 2 or names[-1].lower() not in POSITIVE)
        ):
            raise CorpusError(f"Set `label` to the one to score by: {', '.join(names)}.")
        return int(len(labels) - 1 if label is None else labels[label.lower()])

    def _logits(self, texts: list[str], tokens: int, batch: int) -> np.ndarray:
        import torch

        encoded = self._tokenizer(texts, truncation=True, max_length=tokens)["input_ids"]
        by_length = defaultdict(list)
        for row, ids in enumerate(encoded):
            by_length[min(tokens, max(1, -(-len(ids) // PAD_TO)) * PAD_TO)].append(row)
        logits = np.zeros((len(texts), self._model.config.num_labels))
        for length, rows in by_length.items():
            for start in range(0, len(rows), batch):
                some = rows[start : start + batch]
                padded = self._tokenizer.pad(
                    {"input_ids": [encoded[row] for row in some]},
                    padding="max_length",
                    max_length=length,
                    return_tensors="pt",
                )
                with torch.inference_mode():
                    logits[some] = self._model(**padded.to(self._model.device)).logits.cpu().numpy()
        return logits
