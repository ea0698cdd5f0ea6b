"""`kinsight train`: the papers' recipes for the answer models."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hub.cli.common import ConfigOption
from hub.errors import HubError

if TYPE_CHECKING:
    from hub.training.examples import Example

app = typer.Typer(help="Train an answer model. Needs the `train` extra.", no_args_is_help=True)

Data = Annotated[
    list[Path],
    typer.Argument(
        exists=True,
        dir_okay=False,
        help="KVQA's dataset.json, the annotations of VQA v2 or OK-VQA, or your own questions as .jsonl.",
    ),
]
Out = Annotated[
    Path, typer.Option(metavar="FOLDER", file_okay=False, help="The run's folder. Name it again to resume.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and data give the same model.")]
Batch = Annotated[int, typer.Option(min=1, help="Questions in a step, over all devices.")]
LearningRate = Annotated[float, typer.Option(min=0, max=1, help="At its peak.")]


def _share(of: str) -> object:
    return typer.Option(min=0, max=0.9, metavar="SHARE", help=f"Remove this share of {of}.")


def _examples(data: list[Path]) -> list[Example]:
    from hub.training.datasets import read_examples

    if not all(map(find_spec, ("torch", "transformers", "accelerate", "peft"))):
        raise HubError("Training needs the `train` extra. In Kinsight's source folder, run: pip install '.[train]'")
    return [example for path in data for example in read_examples(path)]


def _announce(key: str, out: Path) -> None:
    import json

    from hub.training.export import MODEL
    from hub.training.runs import is_main_process

    if is_main_process():
        typer.echo("To use the model, add this to the configuration:", err=True)
        typer.echo(f"[models]\n{key} = {json.dumps(str(out.absolute() / MODEL), ensure_ascii=False)}")


@app.command()
def vqa(
    data: Data,
    out: Out,
    steps: Annotated[int, typer.Option(min=0, help="The paper takes 30,000. With 0, it only exports.")] = 500,
    batch: Batch = 16,
    learning_rate: LearningRate = 5e-4,
    seed: Seed = 0,
    four_bit: Annotated[bool, typer.Option("--4-bit", help="Text networks in 4 bits, like the stock model.")] = False,
    prune_heads: Annotated[float, _share("the text networks' attention heads")] = 0,
    prune_ffn: Annotated[float, _share("their feed-forward neurons")] = 0,
    prune_vocabulary: Annotated[float, _share("the tokens; those in the data stay")] = 0,
    config: ConfigOption = None,
) -> None:
    """POP-VQA: teach the visual question model to use the boxes and facts of the people in view."""
    examples = _examples(data)

    from hub.training.popvqa.recipe import train
    from hub.training.pruning import Shares
    from hub.training.runs import Run
    from models.library import Library

    shares = Shares(prune_heads, prune_ffn, prune_vocabulary)
    train(examples, Run(out, seed, steps, batch, learning_rate), Library(), 4 if four_bit else 8, shares)
    _announce("vqa", out)


@app.command()
def reader(
    data: Data,
    out: Out,
    folds: Annotated[
        int | None, typer.Option(min=2, max=100, help="Also cross-validate by image, against the default fusion.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=15, help="Train this many members, which vote.")] = 3,
    small: Annotated[bool, typer.Option("--small", help="Flan-T5 small: a third of the size of base.")] = False,
    steps: Annotated[int | None, typer.Option(min=1, help="For each member. Default: 2 x questions / batch.")] = None,
    batch: Batch = 8,
    learning_rate: LearningRate = 5e-4,
    seed: Seed = 0,
    config: ConfigOption = None,
) -> None:
    """REVIVE: teach a reader to answer from the regions and the knowledge that the hub finds."""
    examples = _examples(data)

    from hub.training.revive.recipe import train
    from hub.training.runs import Run, is_main_process
    from models.library import Library

    run = Run(out, seed, steps or math.ceil(2 * len(examples) / batch), batch, learning_rate)
    if (scores := train(examples, run, Library(), seeds, folds or 0, small)) and is_main_process():
        typer.echo(scores)
    _announce("reader", out)
