"""Writes the manual's pages of options and of terms, and the signatures for editors.

After a change to a request or to the glossary, run `python -m pisalens.cli.reference` in a clone.
"""

import re
import textwrap
from inspect import Parameter, getdoc, signature
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import numpy as np

from pisalens.analyses import registry
from pisalens.analyses.functions import own_parameters_of, signature_of
from pisalens.cli.flags import flag, flags_of, help_text, usage
from pisalens.cli.overview import commands, find_command
from pisalens.engine.request import Request
from pisalens.options import Option
from pisalens.present.glossary import glossary

MADE_BY = "Made by `python -m pisalens.cli.reference` from the requests. Edit those, not this."


def options_page() -> str:
    """Each command with its own options, and then those that commands share, by section."""
    lines = [f"<!-- {MADE_BY} -->", "# Commands and options", ""]
    lines += ["In Python, each command is a function, and `--link-error` is `link_error=`."]
    shared: dict[str, dict[str, Option]] = {}
    for title, names in commands().items():
        lines += ["", f"## {title}"]
        for kind in map(find_command, names):
            flags = [each for each in flags_of(kind).values() if each.name != "data"]
            for each in filter(lambda each: each.section and not each.is_positional, flags):
                shared.setdefault(each.section, {}).setdefault(each.name, each)
            lines += ["", *_command(kind, flags)]
    lines += ["", "## Shared options"]
    for section, options in shared.items():
        lines += ["", f"### {section}", "", *_table([*options.values()])]
    return "\n".join([*lines, ""])


def glossary_page() -> str:
    lines = ["<!-- Made by `python -m pisalens.cli.reference` from present/glossary.toml. -->"]
    lines += ["# Glossary", "", "A report explains these terms where it uses them.", ""]
    lines += ["| Term | Meaning |", "|---|---|"]
    lines += [f"| {term.name} | {term.means} |" for term in glossary()]
    return "\n".join([*lines, ""])


def signatures_stub() -> str:
    """The public functions as type checkers and editors read them."""
    functions = [_function(registry.request_class(name)) for name in registry.names()]
    body = "\n\n".join(functions)
    modules = {
        name.rpartition(".")[0] for name in re.findall(r"(?<=[ \[])[a-z][\w.]*\.[A-Z]\w+", body)
    }
    return "\n".join(
        [
            f"# {MADE_BY}",
            *(f"import {module}" for module in sorted(modules)),
            "from pisalens.data.dataset import Dataset as Dataset",
            "from pisalens.errors import InputError as InputError",
            "from pisalens.present.results import Result as Result",
            "",
            "__version__: str",
            "",
            body,
            "",
        ]
    )


def _command(kind: type[Request], flags: list[Option]) -> list[str]:
    own = [each for each in flags if each.is_positional or not each.section]
    sections = dict.fromkeys(each.section for each in flags if each not in own)
    lines = [f"### {kind.command()}", "", f"`pisalens {kind.command()} {usage(kind)}`", ""]
    lines += [getdoc(kind) or ""]
    if own:
        lines += ["", *_table(own)]
    if sections:
        links = (f"[{name}](#{_anchor(name)})" for name in sections)
        lines += ["", f"Shared options: {'; '.join(links)}."]
    return lines


def _anchor(section: str) -> str:
    return re.sub(r"[^\w -]", "", section).lower().replace(" ", "-")


def _table(options: list[Option]) -> list[str]:
    rows = ["| Option | Meaning |", "|---|---|"]
    for each in options:
        names = [each.name.upper() if each.is_positional else flag(each.name)]
        names += [flag(each.negative)] if each.negative else []
        choices = f" One of {', '.join(each.choices)}." if each.choices else ""
        meaning = (help_text(each) + choices).replace("*", "\\*")
        cell = meaning.replace("|", r"\|")
        rows.append(f"| {', '.join(f'`{name}`' for name in names)} | {cell} |")
    return rows


def _function(kind: type[Request]) -> str:
    declared = signature_of(kind)
    parameters: list[str] = []
    for each in declared.parameters.values():
        has_star = any(text.startswith("*") for text in parameters)
        if each.kind is Parameter.KEYWORD_ONLY and not has_star:
            parameters.append("*")
        star = "*" if each.kind is Parameter.VAR_POSITIONAL else ""
        default = "" if each.default is Parameter.empty else f" = {each.default!r}"
        parameters.append(f"{star}{each.name}: {_written(each.annotation)}{default}")
    returned = signature(kind.run).return_annotation
    result = (
        f"{kind.run.__module__}.{returned}" if isinstance(returned, str) else _written(returned)
    )
    own = own_parameters_of(kind)
    text = "\n".join([getdoc(kind) or "", "", "Args:", *(f"    {o.name}: {o.help}" for o in own)])
    docstring = textwrap.indent(f'"""{text}\n"""', "    ")
    return f"def {kind.command()}({', '.join(parameters)}) -> {result}:\n{docstring}"


def _written(annotation: object) -> str:
    """A type as source code, alike in every version of Python and NumPy."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, list):
        return f"[{', '.join(map(_written, annotation))}]"
    if origin in (Union, UnionType):
        return " | ".join(map(_written, parts))
    if origin is Literal:
        return f"typing.Literal[{', '.join(map(repr, parts))}]"
    if origin is np.ndarray:
        return "numpy.typing.NDArray[numpy.float64]"
    if origin is not None:
        return _written(origin) + _written(list(parts))
    if annotation is Path:
        return "pathlib.Path"
    if isinstance(annotation, type) and annotation is not NoneType:
        return f"{annotation.__module__}.{annotation.__qualname__}".removeprefix("builtins.")
    return "..." if annotation is Ellipsis else "None"


if __name__ == "__main__":
    Path("docs/options.md").write_text(options_page(), encoding="utf-8")
    Path("docs/glossary.md").write_text(glossary_page(), encoding="utf-8")
    Path("src/pisalens/__init__.pyi").write_text(signatures_stub(), encoding="utf-8")
