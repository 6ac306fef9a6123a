"""The tiny model's tokenizer, which is learnt from the arms' own text."""

from collections.abc import Iterable

from corpus_assets.training import schedule

END = "<|end|>"
# Short runs keep the learning quick in a script without spaces.
PIECE = r" ?\p{Han}{1,4}| ?[\p{L}\p{M}&&\P{Han}]{1,24}|\p{N}| ?[^\s\p{L}\p{N}]{1,8}|\s{1,8}"


def learnt(texts: Iterable[str]) -> str:
    """A byte-level BPE, so it can write any text. Its definition is returned as JSON."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(PIECE), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=schedule.VOCABULARY,
        special_tokens=[END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return str(tokenizer.to_str())
