from dataclasses import replace

import pytest

from hub.errors import HubError

torch = pytest.importorskip("torch")
runs = pytest.importorskip("hub.training.runs")
ROWS = [float(n) for n in range(10)]


class Line(torch.nn.Module):
    def __init__(self, fail_after=None):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))
        self.steps, self.fail_after = 0, fail_after

    def forward(self, x):
        if self.steps == self.fail_after:
            raise KeyboardInterrupt
        self.steps += 1
        return {"loss": ((self.slope - 3) * x).square().mean() / 1000}


def slope(run, model=None, ema=0.999):
    model = model or Line()
    runs.fit(model, ROWS, lambda rows: {"x": torch.tensor(rows)}, run, ema)
    return model.slope.item()


@pytest.fixture
def run(tmp_path):
    return runs.Run(tmp_path / "run", seed=1, steps=12, batch=2, learning_rate=0.1)


def test_an_interrupted_run_ends_exactly_where_a_whole_one_does(run, tmp_path):
    whole = slope(replace(run, folder=tmp_path / "whole"))
    with pytest.raises(KeyboardInterrupt):
        slope(run, Line(fail_after=7))
    (run.folder / "checkpoints/checkpoint-7" / runs.RESULT).unlink()  # as if it was cut short
    resumed, finished = Line(), Line()
    assert slope(run, resumed) == slope(run, finished) == whole > 0
    assert (resumed.steps, finished.steps) == (6, 0)


def test_the_seed_decides_and_the_average_lags(run, tmp_path):
    averaged = slope(run)
    assert slope(replace(run, folder=tmp_path / "other", seed=2)) != averaged
    assert slope(replace(run, folder=tmp_path / "last"), ema=0) > averaged


def test_a_folder_with_another_run_or_other_files_is_refused(run, tmp_path):
    run.claim(data="a")
    run.claim(data="a")
    with pytest.raises(HubError, match="differs in: learning rate, data"):
        replace(run, learning_rate=1).claim(data="b")
    with pytest.raises(HubError, match="holds other files"):
        replace(run, folder=tmp_path).claim(data="a")
