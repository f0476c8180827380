"""Each problem's options, from its `ProblemSpec`. They carry the names of its arguments."""

import argparse
import re
from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphbandits.problems.censored import CensoredProblem
    from graphbandits.problems.spec import ProblemSpec

MOST_LISTED = 100_000

Kinds = dict[str, tuple["type[CensoredProblem]", "ProblemSpec"]]
"""By the name of its command, each problem's class and spec."""


def problem_kinds() -> Kinds:
    from graphbandits import problems

    exported = {name.lower(): getattr(problems, name) for name in problems.__all__}
    return {
        name: (each, each.spec) for name, each in exported.items() if getattr(each, "spec", None)
    }


def add_problem_options(
    parser: argparse.ArgumentParser, spec: "ProblemSpec", is_live: bool
) -> None:
    """A term that is not a number comes back as text: the name of a column."""
    add = parser.add_argument_group("the problem").add_argument
    for term, meaning in spec.terms.items():
        meaning = f"{meaning}: a number or a column"
        if term in spec.zero_by_default:
            add(f"--{term}", type=number_or_name, default=0.0, help=f"{meaning} (default: 0)")
        elif term == spec.limit_penalty and not is_live:
            hint = "without it, only the table of limits"
            add(f"--{term}", type=number_or_name, help=f"{meaning} ({hint})")
        else:
            add(f"--{term}", type=number_or_name, required=True, help=meaning)
    if spec.values == "names":
        example = "such as 15,35,60 or low,medium,high"
        add(f"--{spec.actions}", type=_names_or_amounts, required=True, help=example)
    elif spec.actions:
        example = "such as 10,20,50 or 0:80 or 0:80:5"
        default = "" if is_live else " (default: from the first rows)"
        add(f"--{spec.actions}", type=amounts, required=is_live, help=example + default)
    for name, (meaning, among) in spec.choices.items():
        if among:
            add(
                f"--{name}",
                choices=among,
                default=among[0],
                help=f"{meaning} (default: {among[0]})",
            )
        else:
            add(f"--{name}", type=amounts, help=meaning)


def problem_arguments(options: argparse.Namespace, spec: "ProblemSpec") -> dict[str, Any]:
    """The keywords for the problem's class."""
    return {
        name: getattr(options, name) for name in (spec.actions, *spec.terms, *spec.choices) if name
    }


def number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        if re.fullmatch(r"[\d,. ]+", text):
            raise argparse.ArgumentTypeError(f"write {text} with a decimal point alone") from None
        return text


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def amounts(text: str) -> list[float]:
    try:
        if ":" in text:
            ends = (text if text.count(":") > 1 else f"{text}:1").split(":")
            first, last, step = map(Decimal, ends)
            count = int((last - first) // step) + 1 if step > 0 and last >= first else 0
            if not 0 < count <= MOST_LISTED:
                raise argparse.ArgumentTypeError(
                    f"{text} must give 1 to {MOST_LISTED:,} rising amounts"
                )
            listed = [float(first + place * step) for place in range(count)]
        else:
            listed = [float(amount) for amount in text.split(",")]
    except (ValueError, ArithmeticError):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not like 10,20,50 or 0:80 or 0:80:5"
        ) from None
    return [int(amount) if amount.is_integer() else amount for amount in listed]


def _names_or_amounts(text: str) -> list[Any]:
    are_named = ":" not in text and any(isinstance(number_or_name(n), str) for n in names(text))
    return names(text) if are_named else amounts(text)
