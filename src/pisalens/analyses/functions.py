"""Makes a request's Python function, with a real signature and a docstring for every parameter."""

import textwrap
from collections.abc import Callable
from dataclasses import fields
from functools import cache
from inspect import Parameter, Signature, getdoc, signature

from pisalens.analyses import registry
from pisalens.analyses.outputs import run_with_table
from pisalens.engine.request import Request, Running, Takes
from pisalens.errors import InputError, nearest
from pisalens.options import REQUIRED, Option, options_of

DATA_HELP = {
    Takes.DATA: "A file, a zip, a folder, a fetched cycle, a frame, or what `load` gave.",
    Takes.SEVERAL: "For each cycle, a file, a zip, a folder, a frame, or what `load` gave.",
}


def parameters_of(kind: type[Request]) -> list[Option]:
    """The data, the request's arguments and options, and then those of the run."""
    data = []
    if kind.takes is not Takes.NO_DATA:
        several = kind.takes is Takes.SEVERAL
        data = [Option(DATA_HELP[kind.takes], "data", is_positional=True, takes_several=several)]
    running = [options_of(Running)[name] for name in kind.runs_with]
    options = kind.options()
    # Arguments keep the order of their fields, in which a base class's come first.
    arguments = [
        options[f.name] for f in fields(kind) if f.name in options and options[f.name].is_positional
    ]
    return [
        *data,
        *arguments,
        *(each for each in options.values() if not each.is_positional),
        *running,
    ]


def own_parameters_of(kind: type[Request]) -> list[Option]:
    """Those that are in none of the sections that many requests share."""
    return [each for each in parameters_of(kind) if each.is_positional or not each.section]


def signature_of(kind: type[Request]) -> Signature:
    parameters = [*map(_parameter, parameters_of(kind))]
    return Signature(parameters, return_annotation=signature(kind.run).return_annotation)


def docstring_of(kind: type[Request]) -> str:
    lines = [
        textwrap.fill(
            f"{each.name}: {each.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for each in parameters_of(kind)
    ]
    return "\n".join([getdoc(kind) or "", "", "Args:", *lines])


def function_for(name: str) -> Callable[..., object]:
    # `gap` and `trend` gain the options of each statistic that is added to the registry.
    return _function(name, tuple(registry.names()))


@cache
def _function(command: str, registered: tuple[str, ...]) -> Callable[..., object]:
    kind = registry.request_class(command)
    declared = signature_of(kind)

    def function(*arguments: object, **keywords: object) -> object:
        if kind.takes is Takes.SEVERAL and "data" in keywords and not arguments:
            arguments = (keywords.pop("data"),)
        if kind.takes is Takes.SEVERAL and not arguments:
            raise InputError(f"`{command}` was called wrongly: it needs its data.")
        for name in keywords.keys() - declared.parameters.keys():
            raise InputError(f"There is no option {name!r}. {nearest(name, declared.parameters)}")
        try:
            given = declared.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise InputError(f"`{kind.command()}` was called wrongly: {error}.") from error
        data = given.pop("data", ())
        running = Running(**{name: given.pop(name) for name in kind.runs_with if name in given})
        datasets = (data,) if kind.takes is Takes.DATA else data
        return run_with_table(kind.from_settings(given), datasets, running)

    function.__name__ = function.__qualname__ = kind.command()
    function.__module__, function.__doc__ = "pisalens", docstring_of(kind)
    function.__signature__ = declared  # type: ignore[attr-defined]
    return function


def _parameter(declared: Option) -> Parameter:
    if declared.is_positional and declared.takes_several:
        return Parameter(declared.name, Parameter.VAR_POSITIONAL, annotation=object)
    kind = Parameter.POSITIONAL_OR_KEYWORD if declared.is_positional else Parameter.KEYWORD_ONLY
    default = Parameter.empty if declared.default is REQUIRED else declared.default
    annotation = declared.annotation
    if default is None and annotation is not object:
        annotation = annotation | None  # type: ignore[operator]
    return Parameter(declared.name, kind, default=default, annotation=annotation)
