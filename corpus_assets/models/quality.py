"""The quality model: a linear classifier for each language over hashed n-grams, and its file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from corpus_assets.core.errors import CorpusError
from corpus_assets.core.languages import PRESUMED
from corpus_assets.models import ngrams
from corpus_assets.models.windows import combined, windows_of

# In format 1, as in a student's file, a classifier reads only a text's opening.
FORMAT = 2
# When only the opening is read, the score of a text shorter than this is scaled down towards 0.
SHORT_CHARS = 80

_HEADER = "corpus_assets.quality"
_RETRAIN = "`corpus judge train LABELS --output FILE`"
# Texts scored at once. Their features take up to 56 KB each.
BATCH = 256
# Documents that are cut into windows at once.
_DOCUMENTS = 2048


@dataclass(frozen=True, eq=False)
class Classifier:
    """One language's model. The arrays hold float32 numbers that float16 stores exactly."""

    idf: np.ndarray
    weights: np.ndarray
    bias: float
    threshold: float = 0.5
    high: float = 0.5
    # Whether it reads windows of the whole text, or only the opening, as it did in training.
    reads_whole: bool = True
    language: str = PRESUMED

    def score(self, texts: pl.Series) -> np.ndarray:
        starts = range(0, len(texts), _DOCUMENTS)
        scores = (self._scores(texts.slice(start, _DOCUMENTS)) for start in starts)
        return np.concatenate([np.zeros(0), *scores])

    def _scores(self, texts: pl.Series) -> np.ndarray:
        if self.reads_whole:
            windows = windows_of(texts)
            logits = combined(windows, self._logits(windows.texts), self.language)
            return (windows.lengths > 0) / (1 + np.exp(-logits))
        openings = ngrams.excerpts(texts)
        lengths = openings.str.strip_chars_end().str.len_chars().to_numpy()
        return np.minimum(lengths / SHORT_CHARS, 1) / (1 + np.exp(-self._logits(openings)))

    def _logits(self, texts: pl.Series) -> np.ndarray:
        batches = (texts.slice(start, BATCH) for start in range(0, len(texts), BATCH))
        sums = [ngrams.dot(*ngrams.features(batch, self.idf), self.weights) for batch in batches]
        return np.concatenate(sums) + self.bias


@dataclass(frozen=True, eq=False)
class QualityModel:
    classifiers: dict[str, Classifier]

    @classmethod
    def load(cls, path: Path | str) -> "QualityModel":
        if not Path(path).is_file():
            raise CorpusError(f"There is no quality model at {path}. Make one with {_RETRAIN}.")
        try:
            if Path(path).suffix == ".parquet":
                return cls(_students(Path(path)))
            with safe_open(path, framework="numpy") as file:
                header = json.loads((file.metadata() or {})[_HEADER])
                if header["format"] > FORMAT:
                    raise CorpusError(
                        f"The quality model {path} has format {header['format']}, and this "
                        f"version reads up to {FORMAT}. Train it again with {_RETRAIN}."
                    )
                return cls(
                    {
                        language: Classifier(
                            idf=_table(file.get_tensor(f"{language}.idf")),
                            weights=_table(file.get_tensor(f"{language}.weights")),
                            **{key: float(numbers[key]) for key in ("bias", "threshold", "high")},
                            reads_whole=header["format"] > 1,
                            language=language,
                        )
                        for language, numbers in dict(header["languages"]).items()
                    }
                )
        except OSError as error:
            raise CorpusError(f"Cannot read the quality model {path}: {error}") from error
        except (
            SafetensorError,
            pl.exceptions.PolarsError,
            KeyError,
            TypeError,
            ValueError,
        ) as error:
            raise CorpusError(
                f"{path} is not a quality model, or is damaged. Make one with {_RETRAIN}."
            ) from error

    def save(self, path: Path | str) -> None:
        tensors, languages = {}, {}
        for language, one in self.classifiers.items():
            tensors[f"{language}.idf"] = one.idf.astype(np.float16)
            tensors[f"{language}.weights"] = one.weights.astype(np.float16)
            languages[language] = {"bias": one.bias, "threshold": one.threshold, "high": one.high}
        # One entry, because safetensors writes several in a random order.
        header = json.dumps({"format": FORMAT, "languages": languages}, sort_keys=True)
        try:
            Path(path).write_bytes(save(tensors, metadata={_HEADER: header}))
        except OSError as error:
            raise CorpusError(f"Cannot write the quality model {path}: {error}") from error

    @property
    def languages(self) -> list[str]:
        return sorted(self.classifiers)

    def score(self, texts: pl.Series, language: str) -> np.ndarray:
        """From 0 to 1: how likely a text is to be worth keeping."""
        return self._classifier(language).score(texts)

    def threshold(self, language: str) -> float:
        """The default score from which a text is kept."""
        return self._classifier(language).threshold

    def high(self, language: str) -> float:
        """The score from which a kept text is graded high rather than medium."""
        return self._classifier(language).high

    def _classifier(self, language: str) -> Classifier:
        if language not in self.classifiers:
            raise CorpusError(
                f"The quality model knows {' and '.join(self.languages)}, but not {language}. "
                f"Train one on labels that include {language} with {_RETRAIN}."
            )
        return self.classifiers[language]


def _students(path: Path) -> dict[str, Classifier]:
    """Reads the students that a distilled judge exported, as classifiers. They keep the default
    threshold of 0.5, above which the LLM would more likely keep a text than drop it."""
    rows = pl.read_parquet(path.read_bytes()).filter(head="keep")
    if rows.is_empty():
        raise ValueError("expected a student")
    return {
        row["language"]: Classifier(
            unhalved(row["idf"]),
            unhalved(row["weights"]),
            float(row["bias"]),
            high=row["high"],
            reads_whole=False,
        )
        for row in rows.iter_rows(named=True)
    }


def halves(numbers: np.ndarray) -> bytes:
    return numbers.astype("<f2").tobytes()


def unhalved(stored: bytes) -> np.ndarray:
    return _table(np.frombuffer(stored, "<f2"))


def _table(tensor: np.ndarray) -> np.ndarray:
    # `ngrams.dot` does not check its indexes, so the size has to be checked here.
    if tensor.shape != (ngrams.BUCKETS,) or not np.isfinite(tensor).all():
        raise ValueError("expected a finite number for each bucket")
    return tensor.astype(np.float32)
