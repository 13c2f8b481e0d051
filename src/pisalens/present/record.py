"""run.json: what it takes to repeat a run."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from pisalens._version import __version__
from pisalens.errors import InputError, listing

FORMAT = 1
LIBRARIES = ("numpy", "polars", "polars-readstat", "scipy", "numba", "infomap")
_OBJECT = "python object"


def run_record(run: Any, focus: str | None, notes: tuple[str, ...]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "command": run.command,
        "source": run.source,
        "inputs": list(run.inputs),
        "seed": _plain(run.settings.get("seed")),
        "settings": _plain({**run.settings, "focus": focus}),
        "versions": {"pisalens": __version__, "python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "notes": list(notes),
    }


def read_settings(path: Path, command: str) -> dict[str, Any]:
    """The settings of an earlier run of the same command."""
    try:
        record = json.loads((path / "run.json" if path.is_dir() else path).read_bytes())
        settings, made_by = dict(record["settings"]), record["command"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not the run.json of a pisalens run ({error}).") from error
    if made_by != command:
        raise InputError(f"{path} records a run of `{made_by}`, not of `{command}`.")
    if objects := [name for name, value in settings.items() if f'"{_OBJECT}"' in json.dumps(value)]:
        raise InputError(
            f"That run took {listing(objects)} as Python objects, so only Python can repeat it."
        )
    return {name: value for name, value in settings.items() if value is not None}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, PathLike):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(each) for each in value]
    if type(value).__module__ == "numpy":
        return value.tolist()
    # A frame is named by its type alone, since it could hold anything.
    return {_OBJECT: type(value).__name__ if hasattr(value, "columns") else str(value)}
