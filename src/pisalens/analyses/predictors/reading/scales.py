"""The order of a question's answers from less to more, as far as their labels tell it.

Codes cannot: a father's schooling is coded from high to low, and a language has no order at all.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_COUNTS = {
    r"^(?:no|none|never|no time)$": 0,
    **{rf"\b{word}\b": n for n, word in enumerate(("one", "two", "three", "four", "five"), 1)},
}
_WORDED_SCALES: tuple[Mapping[str, float], ...] = (
    {"^no$": 0, "^yes$": 1},
    {"^false$": 0, "^true$": 1},
    {"^strongly disagree$": 0, "^disagree": 1, "^neither": 2, "^agree": 3, "^strongly agree$": 4},
    {"^never": 0, "^rarely": 1, "^sometimes": 2, "^often": 3, "^almost always": 4, "^always": 5},
    {r"^not\b.*at all": 0, r"^not very\b": 1, r"^quite\b": 2, r"^very\b": 3},
    {
        "^none$": 0,
        "primary": 1,
        "lower secondary": 2,
        "vocational upper|upper secondary with no": 2.8,
        "upper secondary": 3,
        "post-secondary": 4,
        "short.*tertiary": 5,
        "university|bachelor": 6,
        "master|postgraduate": 7,
        "doctor": 8,
    },
)
"""Each gives the height of the words that may be in a label. The first that a label has counts."""
_OFF_SCALE = re.compile(r"(?:not|n.t) (?:know|remember|applicable|attend)", re.IGNORECASE)
_LESS, _MORE = r"less than|fewer than|\bbelow\b|\bunder\b", r"more than|\bover\b"


class Scale(NamedTuple):
    steps: list[str]
    """The answers that run from less to more. There are none if the question has no such order."""
    others: list[str]


def scale_of(answers: Sequence[str], *, are_coded: bool) -> Scale:
    """Order a question's answers. If they come by their codes, those must run one way as well."""
    steps = [answer for answer in answers if not _OFF_SCALE.search(answer)]
    texts = [answer.strip().lower() for answer in steps]
    readings = [[_worded(text, scale) for text in texts] for scale in _WORDED_SCALES]
    if not _are_names(texts):
        readings.append([*map(_counted, texts)])
    for reading in readings:
        heights = [height for height in reading if height is not None]
        if len(set(heights)) == len(steps) > 1:
            rising = [step for _, step in sorted(zip(heights, steps, strict=True))]
            if not are_coded or steps in (rising, rising[::-1]):
                return Scale(rising, [answer for answer in answers if answer not in steps])
    return Scale([], [*answers])


def _are_names(texts: Sequence[str]) -> bool:
    """Tell whether the numbers only name things, as in `Region 1` or `01: North`."""
    return all(re.match(r"[^\W\d]|\d+\s*[:.=]\s", text) for text in texts) and all(
        re.search(r"\d", text) for text in texts
    )


def _worded(text: str, scale: Mapping[str, float]) -> float | None:
    found = [
        (at.start(), height) for words, height in scale.items() if (at := re.search(words, text))
    ]
    return min(found)[1] + _beyond(text) if found else None


def _counted(text: str) -> float | None:
    number = re.search(r"(?:^-)?\d+(?:\.\d+)?", text)
    return float(number[0]) + _beyond(text) if number else _worded(text, _COUNTS)


def _beyond(text: str) -> float:
    """Set `less than 2` just below 2, and `more than 2` just above."""
    return 0.01 * (bool(re.search(_MORE, text)) - bool(re.search(_LESS, text)))
