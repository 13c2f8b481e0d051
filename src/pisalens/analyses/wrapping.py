"""What `gap` and `trend` share: each takes any other statistic, with that one's own options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pisalens.analyses import registry
from pisalens.analyses.custom import Custom, Function
from pisalens.analyses.statistic import Statistic
from pisalens.engine.request import Request
from pisalens.errors import InputError, choose, listing
from pisalens.language.nodes import split_expressions
from pisalens.options import Option, option, options_of, per_class

Subject = str | Sequence[str]
"""What the wrapped statistic takes as its arguments: a variable, two of them, or a formula."""


@dataclass(frozen=True, kw_only=True)
class Wrapping(Statistic):
    statistic: str | Function = option(
        "mean",
        "Any statistic, such as sd, levels or regress, whose own options can then be given. In "
        "Python, also a function as `statistic` takes it.",
    )

    @classmethod
    def wrappable(cls) -> list[str]:
        """The statistics that it can take. One that wraps others comes after those."""
        wrappers = ["gap", "trend"]
        later = wrappers[wrappers.index(cls.command()) :]
        return [name for name in registry.STATISTICS if name not in (*later, Custom.command())]

    @classmethod
    def passes(cls) -> Mapping[str, Option]:
        kinds = map(registry.request_class, cls.wrappable())
        return {name: each for kind in kinds for name, each in _own_options(kind).items()}

    def wrapped(self, subject: Subject | None) -> Statistic:
        """The statistic's own request, for the same students and groups."""
        given: dict[str, object] = {"by": self.by, "where": self.where, **self.passed}
        if not isinstance(self.statistic, str):
            return Custom.from_settings({**given, "function": self.statistic, "variables": subject})
        # A statistic that wraps another is named with it, as in gap:sd.
        name, _, inner = self.statistic.partition(":")
        kind = registry.request_class(choose("statistic", name, self.wrappable()))
        if inner:
            given["statistic"] = inner
        for unknown in self.passed.keys() - kind.options().keys():
            raise self._misplaced(unknown, name)
        positional = (each for each in options_of(kind).values() if each.is_positional)
        arguments = [each.name for each in positional if not each.takes_several]
        values = [subject] if len(arguments) == 1 else split_expressions(subject)
        if len(values) != len(arguments):
            raise InputError(f"`{name}` takes {len(arguments)} variables, as in math,ESCS.")
        request = kind.from_settings({**given, **dict(zip(arguments, values, strict=True))})
        assert isinstance(request, Statistic)
        return request

    def _misplaced(self, name: str, statistic: str) -> InputError:
        owners = [n for n in self.wrappable() if name in _own_options(registry.request_class(n))]
        return InputError(
            f"`{name}` is an option of {listing(owners)}, not of {statistic}. Set `statistic` to "
            f"{owners[0]} with it."
        )


@per_class
def _own_options(kind: type[Request]) -> dict[str, Option]:
    shared = options_of(Wrapping)
    return {n: o for n, o in options_of(kind).items() if n not in shared and not o.is_positional}
