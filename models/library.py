"""The folder of built models, and the loaded instances."""

import ctypes
import logging
import os
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from platformdirs import user_cache_path

from models.build import Job, build_in_subprocess
from models.errors import ModelError
from models.manifest import find_damage, is_sealed
from models.recipe import Model, Recipe

log = logging.getLogger(__name__)

RETRY_AFTER_S = 60  # a camera asks for its models on every frame; a failed build must not restart that often
RELEASE_EVERY_S = 10  # working memory is kept for a burst of questions, and then goes back to the system
_M_ARENA_MAX = -8  # from malloc.h


@dataclass
class _Loaded:
    model: Model
    idle_since: float | None = None


class Library:
    """Builds models when they are first needed, and keeps one loaded instance of each. Thread-safe.

    `packaged_weights` allows a third party's copy of a file in place of its maker's.
    `own_folder` is searched for source files before anything is downloaded.
    """

    def __init__(
        self, folder: Path | None = None, packaged_weights: bool = False, own_folder: Path | None = None
    ) -> None:
        chosen = folder or os.environ.get("KINSIGHT_MODELS") or user_cache_path("kinsight") / "models"
        self.folder = Path(chosen).expanduser().absolute()
        self._packaged_weights = packaged_weights
        self._own_folder = own_folder
        self._loaded: dict[type[Model], _Loaded] = {}
        self._failures: dict[str, tuple[float, str]] = {}
        self._trained: dict[str, Path] = {}
        self._next_release = 0.0
        self._locks: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)

    def get[M: Model](self, model: type[M]) -> M:
        """Call this at each use, without keeping the result, so that an idle model can be unloaded."""
        with self._locks[model.recipe.name]:
            loaded = self._loaded.get(model)
            if loaded is None:
                loaded = self._loaded[model] = _Loaded(model(self.built(model.recipe)))
                release_freed_memory()
            loaded.idle_since = None
            return cast(M, loaded.model)

    def substitute[M: Model](self, model: type[M], stand_in: M) -> None:
        """From now on `get` gives the stand-in, such as one that runs the model on another machine."""
        self._loaded[model] = _Loaded(stand_in)

    def use(self, model: type[Model], folder: Path) -> None:
        """From now on the model is loaded from a folder that `kinsight train` exported, and never built."""
        from models.card import Card

        if (found := Card.read(folder).model) != model.recipe.name:
            raise ModelError(f"{folder} holds a {found} model, where a {model.recipe.name} model is needed.")
        self._trained[model.recipe.name] = folder
        self._loaded.pop(model, None)

    def is_trained(self, model: type[Model]) -> bool:
        return model.recipe.name in self._trained

    def ensure(self, *models: type[Model]) -> None:
        """Builds what is missing, and loads nothing."""
        for model in models:
            if not self.is_built(model):
                self.built(model.recipe)

    def is_built(self, model: type[Model]) -> bool:
        return is_sealed(self.folder_of(model.recipe))

    def damage(self, model: type[Model]) -> str | None:
        """What is wrong with a built model's files, if anything."""
        return find_damage(self.folder_of(model.recipe))

    def folder_of(self, recipe: Recipe) -> Path:
        return self._trained.get(recipe.name) or self.folder / recipe.folder_name

    def built(self, recipe: Recipe) -> Path:
        """The recipe's folder, checked; it is built first if it is missing or damaged."""
        folder = self.folder_of(recipe)
        with self._locks[recipe.name]:
            retry_at, failure = self._failures.get(recipe.name, (0.0, ""))
            if time.monotonic() < retry_at:
                raise ModelError(failure)
            damage = find_damage(folder)
            if damage is None:
                return folder
            if recipe.name in self._trained:
                raise ModelError(f"The trained model in {folder} is damaged: {damage}. Copy or export it again.")
            reason = f"The model {recipe.name} is damaged: {damage}. " if folder.exists() else ""
            if reason:
                log.warning("%sRebuilding it.", reason)
            try:
                build_in_subprocess(Job(recipe, self.folder, self._own_folder, self._packaged_weights))
            except ModelError as error:
                self._failures[recipe.name] = time.monotonic() + RETRY_AFTER_S, f"{reason}{error}"
                raise ModelError(f"{reason}{error}") from error
            return folder

    def unload(self, *models: type[Model]) -> None:
        """Frees their memory until they are next used."""
        for model in models:
            self._loaded.pop(model, None)
        release_freed_memory()

    def unload_idle(self, now: float) -> None:
        """Drops each model that has gone unused for its recipe's `unload_after_s`. Call it every few seconds."""
        idle = [model for model in list(self._loaded) if self._has_idled(model, now)]
        if idle or time.monotonic() >= self._next_release:
            self._next_release = time.monotonic() + RELEASE_EVERY_S
            self.unload(*idle)

    def _has_idled(self, model: type[Model], now: float) -> bool:
        loaded, limit = self._loaded.get(model), model.recipe.unload_after_s
        if loaded is None or limit is None:
            return False
        since = loaded.idle_since
        if since is None or now < since:
            since = loaded.idle_since = now
        return now - since >= limit


def release_freed_memory() -> None:
    """glibc keeps freed memory, such as a network's working space, until it is told not to."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def share_one_heap() -> None:
    """glibc otherwise gives threads their own heaps, and what one has freed is of no use to the others."""
    if configure := getattr(ctypes.CDLL(None), "mallopt", None):
        configure(_M_ARENA_MAX, 1)
