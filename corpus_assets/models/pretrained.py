"""Loads a transformers model and its tokenizer, from the hub or from a folder."""

from typing import Any

from safetensors import SafetensorError

from corpus_assets.core.errors import CorpusError


def require_torch(needed_by: str, way_out: str = "") -> Any:
    try:
        import torch
    except ImportError:
        raise CorpusError(
            f"`{needed_by}` needs torch, which is in this package's `models` extra. In its folder, "
            f"run: pip install '.[models]'{way_out}."
        ) from None
    return torch


def pretrained(
    kind: str, name: str, role: str, setting: str, way_out: str = "", whole: bool = False
) -> tuple[Any, Any]:
    """The tokenizer, and the model as the transformers class `kind`. With `whole`, a model that
    lacks any of that class's weights is refused. The other arguments word the errors."""
    require_torch(setting, way_out)
    try:
        tokenizer, (model, report) = _cached_first(kind, name)
        if whole and report["missing_keys"]:
            raise ValueError(f"it has no trained `{min(report['missing_keys'])}`.")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CorpusError(
            f"Cannot load the {role} `{name}`: {cause}\nName a local folder that holds the model "
            f"instead{way_out}."
        ) from error
    return tokenizer, model.eval()


def _cached_first(kind: str, name: str) -> tuple[Any, Any]:
    import torch
    import transformers

    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()

    def load(local: bool) -> tuple[Any, Any]:
        given = {"local_files_only": local, "trust_remote_code": False}
        # In half precision, a text's score would depend on the other texts in its batch.
        loaded = getattr(transformers, kind).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **given
        )
        return transformers.AutoTokenizer.from_pretrained(name, **given), loaded

    # Try the local cache first, or every start would ask the hub for a newer version.
    try:
        tokenizer, loaded = load(local=True)
        if _has_words(tokenizer):
            return tokenizer, loaded
    except (OSError, ValueError):
        pass
    tokenizer, loaded = load(local=False)
    if not _has_words(tokenizer):
        raise ValueError("its tokenizer files are missing.")
    return tokenizer, loaded


def _has_words(tokenizer: Any) -> bool:
    # Without its files, transformers silently makes a tokenizer that knows only special tokens.
    return bool(tokenizer.vocab_size > len(tokenizer.all_special_ids))
