"""Any text, spelt so that LaTeX prints it and obeys none of it."""

import re
import unicodedata

from pisalens.text import printable

FOREIGN = r"\tableletter"
"""The command for a letter that pdflatex has no font for. It takes the code and the letter."""
LONGEST_WHOLE = 16
"""A longer word, such as a variable's name, may be broken at the end of a line."""

_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    '"': "textquotedbl",
    "`": "textasciigrave",
}
_MATHS = {
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    **{letter: f"^{power}" for power, letter in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{letter: f"_{index}" for index, letter in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Xi Pi Sigma Phi Psi Omega"
)
_SPELT = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    **{letter: rf"\{name}{{}}" for letter, name in _COMMANDS.items()},
    **{letter: f"${command}$" for letter, command in _MATHS.items()},
    **{
        unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}"): (
            rf"$\{name}$"
        )
        for name in _GREEK.split()
    },
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "\N{NO-BREAK SPACE}": "~",
}
_KNOWN = re.compile(
    "[ -~\u00a1-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e"
    "\u0218-\u021b\u2013\u2014\u2018-\u201a\u201c-\u201e\u2020-\u2022\u2026\u2030\u20ac\u2122]"
)
"""What pdflatex reads as it is: most Latin letters, and the usual punctuation."""
_LIGATURE = re.compile("--|''|,,|[!?]\u2018|\u2013-|[\u2018\u2019']{2}")


def escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    spelt, unbroken = [], 0
    for place, letter in enumerate(text):
        unbroken = 0 if letter == " " else unbroken + 1
        if unbroken > LONGEST_WHOLE and unbroken % 4 == 1:
            spelt.append(r"\allowbreak{}")
        spelt.append(_letter(letter))
        if _LIGATURE.match(text, place):
            spelt.append("{}")
    return "".join(spelt)


def _letter(letter: str) -> str:
    if letter in _SPELT:
        return _SPELT[letter]
    return letter if _KNOWN.match(letter) else f"{FOREIGN}{{{ord(letter):04X}}}{{{letter}}}"
