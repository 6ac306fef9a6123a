"""Trains a causal language model on a run of tokens, and scores texts with it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from corpus_assets.training import schedule as sizes
from corpus_assets.training.schedule import Schedule

CURVE_POINTS = 50
UNSCORED = -100
# Logits that are held at once. They, and not the model, fill the memory of a small one.
LOGITS = {"cpu": 2**25, "cuda": 2**29}
MOST_TOKENS_AT_ONCE = 8192


def tiny_model(vocabulary: int, context: int, seed: int) -> Any:
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=vocabulary,
        hidden_size=sizes.WIDTH,
        intermediate_size=2 * sizes.WIDTH,
        num_hidden_layers=sizes.LAYERS,
        num_attention_heads=sizes.HEADS,
        max_position_embeddings=context,
        tie_word_embeddings=False,
    )
    torch.manual_seed(seed)
    return LlamaForCausalLM(config)


def _nats(model: Any, inputs: np.ndarray, targets: np.ndarray) -> Any:
    """The loss at each position, and 0 where the target is `UNSCORED`."""
    import torch

    given, wanted = (
        torch.from_numpy(a.astype(np.int64)).to(model.device) for a in (inputs, targets)
    )
    is_large = model.device.type == "cuda" and model.config.vocab_size > sizes.VOCABULARY
    with torch.autocast("cuda", torch.bfloat16) if is_large else nullcontext():
        logits = model(input_ids=given, use_cache=False).logits
    losses = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1).float(), wanted.flatten(), ignore_index=UNSCORED, reduction="none"
    )
    return losses.view_as(wanted)


def rows_at_once(model: Any, context: int) -> int:
    tokens = min(MOST_TOKENS_AT_ONCE, LOGITS[model.device.type] // model.config.vocab_size)
    return max(1, tokens // context)


def train(
    model: Any,
    ids: np.ndarray,
    schedule: Schedule,
    seed: int,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> list[tuple[int, float]]:
    """`ids` has one token more than the schedule takes. Returns the loss curve: the tokens so far,
    and the mean loss in bits a token since the last point."""
    import torch

    torch.manual_seed(seed)
    context, at_once = schedule.context, rows_at_once(model, schedule.context)
    starts = np.random.default_rng(seed).permutation(schedule.rows * schedule.steps) * context
    optimizer = torch.optim.AdamW(
        model.parameters(), schedule.learning_rate, (0.9, 0.95), weight_decay=0.01, fused=True
    )
    rates = torch.optim.lr_scheduler.LambdaLR(optimizer, schedule.share_of_rate)
    losses = torch.zeros(schedule.steps, device=model.device)
    model.train()
    for step, batch in enumerate(starts.reshape(schedule.steps, schedule.rows)):
        for first in range(0, len(batch), at_once):
            rows = ids[batch[first : first + at_once, None] + np.arange(context + 1)]
            loss = _nats(model, rows[:, :-1], rows[:, 1:]).sum() / (len(batch) * context)
            loss.backward()
            losses[step] += loss.detach()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        rates.step()
        progress(step + 1, schedule.steps)
    parts = np.array_split(losses.cpu().numpy() / math.log(2), min(CURVE_POINTS, schedule.steps))
    tokens = np.cumsum([len(part) * schedule.rows * context for part in parts])
    return [(int(so_far), float(part.mean())) for so_far, part in zip(tokens, parts, strict=True)]


def bits(model: Any, texts: list[tuple[np.ndarray, np.ndarray]], context: int) -> np.ndarray:
    """The bits that the model needs for each text. A text is a pair: the ids that are given, of
    which there is at least one, and those that are scored."""
    import torch

    windows = [
        (number, *window)
        for number, text in enumerate(texts)
        for window in _windows(*text, context)
    ]
    windows.sort(key=lambda window: -len(window[1]))
    total, at_once = np.zeros(len(texts)), rows_at_once(model, context)
    model.eval()
    for first in range(0, len(windows), at_once):
        batch = windows[first : first + at_once]
        shape = len(batch), len(batch[0][1]) - 1
        # No token sees those after it, so padding at the end needs no mask.
        inputs, targets = np.zeros(shape, np.int64), np.full(shape, UNSCORED)
        for row, (_, ids, given) in enumerate(batch):
            inputs[row, : len(ids) - 1] = ids[:-1]
            targets[row, given - 1 : len(ids) - 1] = ids[given:]
        with torch.inference_mode():
            nats = _nats(model, inputs, targets).sum(dim=1).cpu().numpy()
        np.add.at(total, [number for number, _, _ in batch], nats)
    return total / math.log(2)


def _windows(given: np.ndarray, scored: np.ndarray, context: int) -> list[tuple[np.ndarray, int]]:
    """Runs of ids that score each token once, each with how many of its ids are only given."""
    given = given[-max(context // 2, context + 1 - len(scored)) :]
    ids = np.concatenate([given, scored])
    starts = range(0, len(ids) - 1, context)
    return [(ids[start : start + context + 1], 1 if start else len(given)) for start in starts]
