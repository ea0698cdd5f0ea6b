"""A seeded, resumable run of `transformers`' Trainer, on whatever devices it was launched with."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainerCallback, TrainingArguments

from hub.errors import HubError

SETTINGS = "run.json"
RESULT = "weights.safetensors"  # also the last file of a checkpoint, which shows that it is complete
WARM_UP_SHARE = 0.05
CHECKPOINTS = 20
LONGEST_UNSAVED = 1000  # steps


@dataclass(frozen=True)
class Run:
    folder: Path
    seed: int
    steps: int
    batch: int  # over all devices, so that their number does not change the recipe
    learning_rate: float

    def claim(self, **more: object) -> None:
        """Records the settings, and refuses a folder that holds a run with others. Call it before the slow work."""
        settings = json.loads(json.dumps(asdict(self) | more, default=str))
        del settings["folder"]
        with main_process_first():
            if (record := self.folder / SETTINGS).exists():
                before = json.loads(record.read_bytes())
                if changed := [key.replace("_", " ") for key in settings if before.get(key) != settings[key]]:
                    raise HubError(
                        f"{self.folder} holds another run, which differs in: {', '.join(changed)}. "
                        f"To resume it, give the settings in {record}. Otherwise choose a new folder."
                    )
            elif self.folder.exists() and any(self.folder.iterdir()):
                raise HubError(f"{self.folder} holds other files. Choose a new or empty folder.")
            else:
                self.folder.mkdir(parents=True, exist_ok=True)
                record.write_text(json.dumps(settings, indent=1))


def _processes() -> Any:
    return PartialState(cpu=not torch.accelerator.is_available())


def is_main_process() -> bool:
    return bool(_processes().is_main_process)


@contextmanager
def main_process_first() -> Iterator[None]:
    """For filling a cache: the other processes then find it full."""
    with _processes().main_process_first():
        yield


def uses_bf16() -> bool:
    """Only where the hardware has it; emulated, it is slower than fp32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = {} if torch.accelerator.is_available() else torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))


def fit(
    model: Any, rows: Sequence[Any], collate: Callable[[list[Any]], Mapping[str, Any]], run: Run, ema: float = 0
) -> None:
    """Leaves the trained weights in `model`, whose `forward` returns {"loss": ...}.

    It goes on from the last complete checkpoint in the run's folder. With `ema`, the result is the weights'
    moving average with that decay.
    """
    checkpoints = run.folder / "checkpoints"
    saved = sorted(checkpoints.glob(f"checkpoint-*/{RESULT}"), key=_step_of)
    average = _Average(model, ema, checkpoints)
    if saved:
        average.restore(saved[-1])
    if (_step_of(saved[-1]) if saved else 0) < run.steps:
        arguments = _arguments(run, checkpoints)
        trainer = Trainer(model, arguments, data_collator=collate, train_dataset=rows, callbacks=[average])
        with redirect_stdout(sys.stderr):
            trainer.train(resume_from_checkpoint=str(saved[-1].parent) if saved else None)
        trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    model.load_state_dict(average.weights, strict=False)
    model.cpu().eval()


def _step_of(saved: Path) -> int:
    return int(saved.parent.name.rpartition("-")[2])


def _arguments(run: Run, checkpoints: Path) -> Any:
    devices = _processes().num_processes if "WORLD_SIZE" in os.environ else max(1, torch.cuda.device_count())
    if run.batch % devices:
        raise HubError(f"A batch of {run.batch} cannot be shared among {devices} devices. Change --batch.")
    interval = min(max(run.steps // CHECKPOINTS, 1), LONGEST_UNSAVED)
    return TrainingArguments(
        output_dir=str(checkpoints),
        seed=run.seed,
        max_steps=run.steps,
        per_device_train_batch_size=run.batch // devices,
        learning_rate=run.learning_rate,
        warmup_steps=round(WARM_UP_SHARE * run.steps),
        use_cpu=not torch.accelerator.is_available(),
        bf16=uses_bf16(),
        save_steps=interval,
        save_total_limit=2,  # the latest may be cut short
        logging_steps=interval,
        disable_tqdm=False,
        report_to="none",
        remove_unused_columns=False,
        dataloader_pin_memory=torch.cuda.is_available(),
    )


class _Average(TrainerCallback):  # type: ignore[misc]
    """The moving average of the trained weights, kept with each checkpoint. With no decay it is their copy."""

    def __init__(self, model: Any, decay: float, checkpoints: Path) -> None:
        self._trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self._decay, self._checkpoints = decay, checkpoints
        self.weights = {name: weight.detach().clone() for name, weight in self._trained.items()}

    def restore(self, path: Path) -> None:
        self.weights = load_file(path)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # It remembers less at first, or a short run would end close to where it began.
        decay = min(self._decay, (1 + state.global_step) / (10 + state.global_step))
        for name, weight in self._trained.items():
            self.weights[name] = self.weights[name].to(weight.device).lerp_(weight.detach(), 1 - decay)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            target = self._checkpoints / f"checkpoint-{state.global_step}" / RESULT
            save_file(self.weights, target.with_suffix(".part"))
            target.with_suffix(".part").replace(target)
