"""A model library that keeps each model call's result on disk, so that ablations pay only for what they change."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from models.library import Library

RESULTS = user_cache_path("kinsight") / "bench"
DEFERRED_KEPT = 64


class Deferred:
    """A large intermediate result, computed only if something that depends on it is not on disk."""

    def __init__(self, key: str, compute: Callable[[], Any]) -> None:
        self.key, self._compute = key, compute

    @cached_property
    def value(self) -> Any:
        return self._compute()


class CachingLibrary(Library):
    def __init__(self, results: Path) -> None:
        super().__init__()
        self._results = results
        self._deferred: dict[Path, Deferred] = {}
        results.mkdir(parents=True, exist_ok=True)

    def get(self, model: Any) -> Any:
        return _Proxy(partial(self._call, model))

    def unload(self, *models: Any) -> None:
        """A benchmark has the memory to keep its models."""

    def _call(self, model: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if method == "close":
            return None
        key = hashlib.sha256(repr((model.recipe.folder_name, method, _describe(arguments), options)).encode())
        path = self._results / f"{model.recipe.name}-{method}-{key.hexdigest()[:24]}"

        def compute() -> Any:
            return getattr(Library.get(self, model), method)(*_resolve(arguments), **options)

        def recall() -> Any:
            if not path.exists():
                path.write_bytes(pickle.dumps(compute()))
            return pickle.loads(path.read_bytes())

        if method not in ("encode", "look"):
            return recall()
        # Encodings take up to 40 MB each, so only the latest are kept, in memory.
        deferred = self._deferred.pop(path, None) or Deferred(path.name, compute if method == "encode" else recall)
        self._deferred = dict([*self._deferred.items(), (path, deferred)][-DEFERRED_KEPT:])
        return deferred


class _Proxy:
    def __init__(self, call: Callable[..., Any]) -> None:
        self._call = call

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)


def _describe(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    return value.key if isinstance(value, Deferred) else value


def _resolve(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_resolve(item) for item in value]
    return value.value if isinstance(value, Deferred) else value
