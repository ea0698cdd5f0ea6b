"""From examples to a folder that the hub loads: mix, train, prune, quantise."""

from collections.abc import Iterator, Sequence
from typing import cast

from peft import get_peft_model_state_dict, set_peft_model_state_dict
from transformers import set_seed

from hub.questions.metadata import BOX_STEPS, FACTS
from hub.training.examples import Example, fingerprint
from hub.training.export import exported
from hub.training.people import metadata_for
from hub.training.popvqa.batches import Collator, mix
from hub.training.popvqa.model import TextNetworks, with_adapters
from hub.training.popvqa.pictures import Pictures
from hub.training.pruning import Shares, choose, measure
from hub.training.runs import Run, fit, is_main_process, main_process_first, uses_bf16
from hub.training.stock import stock_checkpoint
from models.blip.export import write_model
from models.blip.prompt import NO_METADATA, Prompter
from models.blip.shape import VISION
from models.card import Card
from models.library import Library
from models.progress import progress_bar
from models.recipe import HubFile
from models.vqa import VisualAnswerer
from models.weights import Bits, Checkpoint

EMA_DECAY = 0.999
UNPRUNED = Shares()
PRUNING_EXAMPLES = 256  # on which the importance of heads and neurons is measured


def train(
    examples: Sequence[Example], run: Run, library: Library, text_bits: Bits = 8, shares: Shares = UNPRUNED
) -> None:
    """A finished run is only exported again, so other pruning needs no new training."""
    run.claim(data=fingerprint(examples))
    stated = {fact for example in examples for person in example.people for fact in person.facts}
    facts = tuple(fact for fact in FACTS if fact in stated) if any(one.people for one in examples) else None
    rows = mix(examples, run.steps * run.batch, run.seed)
    samples = mix(examples, min(PRUNING_EXAMPLES, len(examples)) * shares.needs_losses, run.seed)
    with main_process_first():
        stock = stock_checkpoint(cast(HubFile, VisualAnswerer.recipe.sources["weights"]))
        weights = Checkpoint(stock / "model.safetensors")
        pictures = Pictures(run.folder / "cache", weights, library)
        pictures.prepare([*rows, *samples])
    collate = Collator(pictures, Prompter(stock / "tokenizer.json", with_metadata=facts is not None), facts or ())
    set_seed(run.seed)
    model = with_adapters(TextNetworks(stock), uses_bf16())
    fit(model, rows, collate, run, EMA_DECAY)
    if not is_main_process():
        return
    # The adapters join a fresh copy, because training may have rounded the frozen weights.
    adapters, model = get_peft_model_state_dict(model), with_adapters(TextNetworks(stock))
    set_peft_model_state_dict(model, adapters)
    networks = model.merge_and_unload()
    trained = {name: weights[name] for name in weights if name.startswith(VISION)}
    trained |= {name: tensor.numpy() for name, tensor in networks.state_dict().items()}
    card = Card(model=VisualAnswerer.recipe.name, facts=facts)
    tokenizer = stock / "tokenizer.json"
    with progress_bar("Exporting"), exported(run.folder, card) as folder:
        losses = (networks(**collate(samples[at : at + run.batch]))["loss"] for at in range(0, len(samples), run.batch))
        measured = measure(networks, losses) if samples else {}
        pruning = choose(shares, measured, tokenizer, _texts(examples, facts or ()))
        write_model(trained, tokenizer, folder, pruning=pruning, text_bits=text_bits)


def _texts(examples: Sequence[Example], facts: Sequence[str]) -> Iterator[str]:
    yield from ("at", *map(str, range(BOX_STEPS + 1)), *NO_METADATA)
    for example in examples:
        metadata = metadata_for(example.people, (), facts, 1, 1)
        yield " ".join(map(metadata.hide_names, (example.question, *set(example.answers))))
        yield from metadata.parts
