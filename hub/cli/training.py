"""`kinsight train`: the papers' recipes for the answer models."""

from __future__ import annotations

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
    config: ConfigOption = None,
) -> None:
    """POP-VQA: teach the visual question model to use the boxes and facts of the people in view."""
    examples = _examples(data)

    from hub.training.popvqa.recipe import train
    from hub.training.runs import Run
    from models.library import Library

    train(examples, Run(out, seed, steps, batch, learning_rate), Library(), 4 if four_bit else 8)
    _announce("vqa", out)
