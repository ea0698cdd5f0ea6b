"""The published checkpoints that training starts from."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from models.errors import ModelError
from models.recipe import HubFile


def stock_checkpoint(weights: HubFile) -> Path:
    """The folder with those weights, their configuration and their tokenizer."""
    try:
        for name in ("config.json", "tokenizer.json", weights.path):
            path = hf_hub_download(weights.repo, name, revision=weights.revision)
    except OSError as error:
        raise ModelError(f"Cannot download {weights.repo}, which training starts from: {error}") from error
    return Path(path).parent
