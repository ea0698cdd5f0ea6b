"""Errors that the user can fix; each message names the cause."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every command imports this module, even for --help
    from pydantic import ValidationError


class BusError(Exception):
    """A problem with the broker, a listener or a recording."""


class InputError(BusError):
    """A payload or a file that cannot be read as what it should be."""


def first_problem(error: ValidationError) -> str:
    """One line on a failed validation. It leaves out the input, which may be huge or private."""
    problem = error.errors(include_input=False, include_url=False)[0]
    place = ".".join(str(part)[:40] for part in problem["loc"])
    text = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {text}" if place else text
