"""`--settings`: the request in a run.json, which may come from anyone."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pisalens.analyses.outputs import OfResult
from pisalens.engine.request import Request, Running
from pisalens.errors import InputError, listing, nearest
from pisalens.options import options_of
from pisalens.present.folder import RECORD
from pisalens.present.record import FORMAT, OBJECT

TABLES = ("indicators", "grades", "difficulties", "escs", "against")
"""Options that name files to read."""
_REMOTE = re.compile(r"\s*([/\\]{2}|\w{2,}://)")


def read_settings(path: Path, kind: type[Request], given: Collection[str]) -> dict[str, object]:
    """The settings of an earlier run of the same command, checked against its options.

    `given` names the options that the user has set on the command line.
    """
    record, command = _read_record(path), kind.recorded_as()
    if record["command"] != command:
        raise InputError(f"{path} records a run of `{record['command']}`, not of `{command}`.")
    settings = {name: value for name, value in record["settings"].items() if value is not None}
    if chosen := sorted(settings.keys() & options_of(Running).keys()):
        raise InputError(
            f"{path} sets {listing(map(repr, chosen))}, but a run.json holds only what to compute, "
            "never where to run it or where to write. Remove that from the file."
        )
    if objects := [name for name, value in settings.items() if f'"{OBJECT}"' in json.dumps(value)]:
        raise InputError(
            f"That run took {listing(objects)} as Python objects, so only Python can repeat it."
        )
    known = {"focus": options_of(OfResult)["focus"], **kind.options()}
    for name, value in settings.items():
        if name not in known:
            raise InputError(
                f"{path} sets {name!r}, which is no setting of `{command}`. {nearest(name, known)} "
                "Correct it in the file, or remove it."
            )
        try:
            known[name].checked(value)
        except InputError as error:
            fault = str(error).replace(f"`{name}`", repr(name))
            raise InputError(f"In {path}, {fault} Correct it there, or remove it.") from error
    if "by" in known and "by" not in record["settings"]:
        raise InputError(
            f"{path} does not record the statistic's variable and groups, as version 0.1.0 did "
            "not. Give the command's options anew, without --settings."
        )
    for name, each in known.items():
        if each.is_positional and not each.takes_several and name not in (*settings, *given):
            raise InputError(f"{path} does not record its {name}. Give that on the command line.")
    _refuse_connections(path, settings)
    return settings


def _refuse_connections(path: Path, settings: dict[str, object]) -> None:
    for name in TABLES:
        if any(_REMOTE.match(text) for text in _texts(settings.get(name))):
            raise InputError(
                f"{path} takes {name!r} from another machine, which a run.json may not choose. "
                f"Remove it from the file, and give --{name} yourself."
            )


def _texts(value: object) -> list[str]:
    return (
        [text for each in value for text in _texts(each)] if type(value) is list else [str(value)]
    )


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads((path / RECORD if path.is_dir() else path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not the run.json of a pisalens run ({error}).") from error
    match record:
        case {"format": found} if found != FORMAT:
            raise InputError(
                f"{path} has format {found!r}, but this version of pisalens reads format {FORMAT}. "
                "Upgrade pisalens."
            )
        case {"command": str(), "settings": dict()}:
            return record
    raise InputError(
        f"{path} is not the run.json of a pisalens run, which has a `command` and `settings`."
    )
