"""`kinsight evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hub.cli.common import ConfigOption, load
from hub.cli.training import Data

if TYPE_CHECKING:
    from hub.training.evaluation import Report


def evaluate(
    data: Data,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", exists=True, file_okay=False, help="Default: the configured VQA model, or the stock one."
        ),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many questions of each data set.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each report as one line of JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Measure a model's accuracy, latency and size on each data set."""
    import json
    from dataclasses import asdict

    from hub.training import evaluation
    from hub.training.answerers import open_model
    from hub.training.datasets import read_examples
    from models.library import Library
    from models.manifest import size_on_disk

    data_sets = {path: read_examples(path, for_test=True)[:limit] for path in data}
    folder, answerer = open_model(Library(), model or load(config).models.vqa)
    megabytes = round(size_on_disk(folder) / 1e6, 1)
    for path, examples in data_sets.items():
        report = evaluation.evaluate(answerer, examples)
        if as_json:
            print(json.dumps({"data": str(path), "model": str(folder), "size_mb": megabytes, **asdict(report)}))
        else:
            print(f"{folder} ({megabytes} MB) on {path}", *_lines(report), "", sep="\n")


def _lines(report: Report) -> list[str]:
    rows = [
        ("Soft accuracy", f"{report.soft} on {report.soft.questions}"),
        *((f"  {kind}", f"{score} on {score.questions}") for kind, score in report.kinds.items()),
        *((f"Top-{k}", f"{share}") for k, share in report.top.items()),
        ("New image", f"{report.new_image_ms} ms"),
        *([("Same image", f"{report.same_image_ms} ms")] if report.same_image_ms else []),
    ]
    width = max(len(name) for name, _ in rows)
    return [f"{name:{width}}  {value}" for name, value in rows]
