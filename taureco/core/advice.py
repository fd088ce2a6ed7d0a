"""Errors advise in the words of `taureco run`. Every other interface rewords them here."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from taureco.errors import TaurecoError

USE_A_FOLDER = "give -o a folder"
# The options that code shared between interfaces may advise.
_OPTION = re.compile(
    rf"(?<!\S)({USE_A_FOLDER}|--(?:allow-missing|beam-spot|chunk-size|device|drop|entries|exclude"
    r"|force|format|ignore-lifetime|jets|jobs|keep|mc-particles|model|name|particles"
    r"|scheduler|threads|tracks|truth|vertices|working-point))(?![\w./=-])"
)
_OTHER_COMMAND = re.compile(r"taureco [a-z]+ -|prepare (it|the)")
_SWITCHES = ("allow_missing", "force", "ignore_lifetime", "truth")
_ALTERNATIVES = ", or "

Spellings = Mapping[str, str]  # how an interface writes each option that it has


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def keyword_spellings(keywords: Iterable[str]) -> dict[str, str]:
    """For a Python function with these keywords."""
    return {
        flag_of(keyword): f"{keyword}=True" if keyword in _SWITCHES else f"`{keyword}`"
        for keyword in keywords
    }


def reworded(message: str, spellings: Spellings) -> str:
    """A message is "cause; remedy, or remedy". Remedies that need a missing option are left out."""

    def is_possible(remedy: str) -> bool:
        return all(option in spellings for option in _OPTION.findall(remedy))

    def respelt(text: str) -> str:
        return _OPTION.sub(lambda match: spellings.get(match[0], match[0]), text)

    cause, separator, advice = message.rpartition("; ")
    if not separator:
        return respelt(message)
    remedies = [
        remedy if _OTHER_COMMAND.search(remedy) else respelt(remedy)
        for remedy in advice.split(_ALTERNATIVES)
        if _OTHER_COMMAND.search(remedy) or is_possible(remedy)
    ]
    return "; ".join(filter(None, [respelt(cause), _ALTERNATIVES.join(remedies)]))


@contextmanager
def advising(spellings: Spellings) -> Iterator[None]:
    """Reword the errors that leave this block."""
    try:
        yield
    except TaurecoError as error:
        error.args = (reworded(str(error), spellings),)
        raise
