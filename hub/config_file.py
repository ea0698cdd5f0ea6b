"""Finds and reads the configuration file, without the slow imports that checking it takes."""

import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_config_path, user_data_path

from hub.errors import HubError

SYSTEM_CONFIG = Path("/etc/kinsight/kinsight.toml")
MAX_CONFIG_BYTES = 1_000_000


def user_config() -> Path:
    return user_config_path("kinsight") / "kinsight.toml"


def usual_config() -> Path | None:
    """The user's file, else the system's."""
    try:
        return next((path for path in (user_config(), SYSTEM_CONFIG) if path.exists()), None)
    except OSError as error:
        raise _unreadable(error) from error


def usual_data_dir() -> Path:
    return user_data_path("kinsight")


def read_table(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise HubError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes, so it cannot be a configuration.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise _unreadable(error) from error
    except UnicodeError as error:
        raise HubError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HubError(f"{path} is not valid TOML: {error}") from error


def _unreadable(error: OSError) -> HubError:
    return HubError(f"Cannot read the configuration {error.filename}: {error.strerror}.")
