"""Tiny real tokenizers, saved as transformers saves them."""

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

GPT2 = "openai-community/gpt2"


def save_word_tokenizer(folder, size=8, end="</s>"):
    """The word `w7` has the id 7. The end token is added, so its id is `size`."""
    backend = Tokenizer(models.WordLevel({f"w{id}": id for id in range(size)}, unk_token="w0"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=end).save_pretrained(folder)
    return folder.name
