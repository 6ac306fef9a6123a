"""One trial: a model is trained on one sample with one seed, and scored."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpus_assets.core.errors import CorpusError
from corpus_assets.models.pretrained import pretrained, require_torch
from corpus_assets.training import trainer
from corpus_assets.training.schedule import VOCABULARY, Schedule

# A text to score: the ids that are given, and those that are scored.
Scored = tuple[np.ndarray, np.ndarray]
TIMED_SECONDS = 1.0


@dataclass(frozen=True)
class Trial:
    model: str | None  # None for the tiny one
    device: str | None
    schedule: Schedule
    seed: int
    ids: np.ndarray | None  # None to score the model as it is
    texts: list[Scored]


@dataclass(frozen=True)
class Scores:
    bits: np.ndarray
    curve: list[tuple[int, float]]


def run(trial: Trial, progress: Callable[[int, int], None] = lambda *_: None) -> Scores:
    with _model_of(trial) as model:
        curve = []
        if trial.ids is not None:
            curve = trainer.train(model, trial.ids, trial.schedule, trial.seed, progress)
        bits = trainer.bits(model, trial.texts, trial.schedule.context)
    if not np.isfinite(bits).all():
        raise CorpusError("The training diverged. Lower `learning_rate`.")
    return Scores(bits, curve)


def timed(trial: Trial) -> tuple[float, str]:
    """The seconds that the trial will take, from a few steps on random tokens, and its device."""
    schedule = trial.schedule
    with _model_of(trial) as model:
        # A large batch is made of equal parts, so a few rows stand for it.
        rows = min(schedule.rows, trainer.rows_at_once(model, schedule.context))

        def seconds_a_token(steps: int) -> float:
            short = replace(schedule, rows=rows, steps=steps)
            ids = np.random.default_rng(0).integers(model.config.vocab_size, size=short.tokens + 1)
            start = time.monotonic()
            trainer.train(model, ids, short, 0)
            return (time.monotonic() - start) / short.tokens

        seconds_a_token(1)  # the first step is slow
        steps = TIMED_SECONDS / (seconds_a_token(1) * rows * schedule.context)
        rate = seconds_a_token(max(1, min(100, int(steps))))
        # Scoring has no backward pass, which is two thirds of a step.
        scored = sum(len(given) + len(ids) for given, ids in trial.texts) / 3
        return rate * (schedule.tokens + scored), "GPU" if model.device.type == "cuda" else "CPU"


@contextmanager
def _model_of(trial: Trial) -> Iterator[Any]:
    torch = require_torch("compare")
    if trial.device == "cuda" and not torch.cuda.is_available():
        raise CorpusError("`device` is cuda, and torch finds no GPU.")
    threads, device = torch.get_num_threads(), trial.device
    try:
        if trial.model:
            model = pretrained("AutoModelForCausalLM", trial.model, "model", "model", whole=True)[1]
            device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        else:
            # One thread, so that the scores are the same with any number of workers.
            torch.set_num_threads(1)
            model = trainer.tiny_model(VOCABULARY, trial.schedule.context, trial.seed)
        positions = getattr(model.config, "max_position_embeddings", None)
        if positions and positions < trial.schedule.context:
            raise CorpusError(f"The model has to read {trial.schedule.context} tokens at once.")
        yield model.to(device or "cpu")
    except torch.OutOfMemoryError:
        raise CorpusError(
            f"`{trial.model}` does not fit the GPU. Training takes about 20 bytes a parameter."
        ) from None
    finally:
        torch.set_num_threads(threads)
