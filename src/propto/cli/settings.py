"""Settings, from the nearest `propto.toml` or `[tool.propto]`."""

import tomllib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"
    HTML = "html"


class SettingsError(ValueError):
    """The message names the file and the key."""


@dataclass(frozen=True)
class Settings:
    folder: Path
    """What the patterns of `exclude` are relative to."""
    exclude: tuple[str, ...] = ()
    format: str = Format.TEXT
    strict: bool = False
    seed: int = 0


_KEYS: dict[str, tuple[str, Any]] = {
    "exclude": (
        "a list of patterns",
        lambda x: isinstance(x, list) and all(isinstance(pattern, str) for pattern in x),
    ),
    "format": (f"one of {', '.join(Format)}", lambda x: x in list(Format)),
    "strict": ("true or false", lambda x: isinstance(x, bool)),
    "seed": ("a whole number, 0 or more", lambda x: type(x) is int and x >= 0),
}


def find_settings(start: Path) -> Settings:
    for folder in (start, *start.parents):
        if (path := folder / "propto.toml").is_file():
            return _settings(path, _load(path))
        if (path := folder / "pyproject.toml").is_file():
            tools = _load(path).get("tool")
            if isinstance(tools, dict) and "propto" in tools:
                return _settings(path, tools["propto"])
    return Settings(start)


def _load(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path}: {error}") from error


def _settings(path: Path, table: Any) -> Settings:
    if not isinstance(table, dict):
        raise SettingsError(f"{path}: tool.propto must be a table")
    for key, value in table.items():
        if key not in _KEYS:
            raise SettingsError(f"{path}: unknown setting {key!r}; there are {', '.join(_KEYS)}")
        wanted, accepts = _KEYS[key]
        if not accepts(value):
            raise SettingsError(f"{path}: {key} must be {wanted}, not {value!r}")
    return Settings(path.parent, **{**table, "exclude": tuple(table.get("exclude", ()))})
