"""An experiment's TOML file, as the arguments of `Experiment`."""

import re
import tomllib
from pathlib import Path
from typing import Any

from graphbandits.core.text import option
from graphbandits.core.validation import whole_number
from graphbandits.experiments.design import Maker
from graphbandits.experiments.mistakes import suggestion
from graphbandits.experiments.recipes import ENVS, LEARNERS, Recipes, forget_loaded_code
from graphbandits.files.text import decode

MOST_BYTES = 10_000_000
_HINTS = (
    (r"[“”‘’]", 'use straight quotes, as in "Exp3"'),
    (r"[\u00a0\u200b−–]", "it has a special space or dash; type the line again"),
    (r"=\s*(True|False|TRUE|FALSE)\b", "write true and false in lower case"),
    (r"=\s*(None|null)\b", "leave a key out to get its default"),
    (r'"[^"]*\\', "write paths with / or between single quotes"),
    (r"=\s*\d+[, ]\d", "write numbers as 0.5 or 10_000, and lists as [1, 2]"),
    (r"[=\[,]\s*-?\.\d", "write a digit before the point, as in 0.5"),
    (r"[=\[,]\s*(?!true|false)[$A-Za-z][\w.:]*\s*($|[,\]}#])", 'text needs quotes, as in "$k"'),
    (r"^\s*\w+\s*:", "write key = value"),
    (r"\{[^}]*$", "a table between braces must fit on one line"),
)


def read_description(path: Path) -> tuple[str, dict[str, Any]]:
    """The file's text, and what it says."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes")
    text = re.sub(r"\r+\n?", "\n", decode(content))
    try:
        return text, tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"it is not valid TOML: {error}{_hint(text, str(error))}") from None
    except RecursionError:
        raise ValueError("its lists or tables are nested too deeply") from None


def _hint(text: str, complaint: str) -> str:
    place = re.search(r"at line (\d+)", complaint)
    line = text.rstrip().split("\n")[-1] if not place else text.split("\n")[int(place[1]) - 1]
    if line.lstrip().startswith("["):
        repeated = "twice" in complaint or "overwrite" in complaint
        hints = ["for several, head each with double brackets"] if repeated else []
    else:
        hints = [hint for pattern, hint in _HINTS if re.search(pattern, line)]
    return f", in {line.strip()[:80]!r}" + "".join(f"; {hint}" for hint in hints[:1])


_PASSED_ON = ("title", "runs", "seed", "against", "tell_horizon", "checkpoints", "check", "plot")
_KEYS = (*_PASSED_ON, "horizon", "delay", "output", "learners", "env", "sweep")
_SYNONYMS = {
    **dict.fromkeys(("envs", "environment", "environments"), "env"),
    **dict.fromkeys(("seeds", "repeats", "repetitions", "trials"), "runs"),
    **dict.fromkeys(("grid", "parameters", "variables"), "sweep"),
    **dict.fromkeys(("algorithms", "policies"), "learners"),
    **dict.fromkeys(("rounds", "T"), "horizon"),
    "name": "title",
}
_EXAMPLES = {
    "learners": 'learners = ["Auto", "Exp3"] above the first table, or [[learners]] tables',
    "env": 'a table [env] with use = "Bernoulli" and its arguments',
}


def arguments_from(tables: dict[str, Any], path: Path) -> dict[str, Any]:
    _require_known_keys(tables)
    forget_loaded_code()
    folder, seed = path.absolute().parent, whole_number("seed", tables.get("seed", 0), 0)
    given = tables.get("sweep", {})
    if not isinstance(given, dict):
        raise ValueError("sweep must be one table, headed [sweep], with a list for each variable")
    constants = Recipes(folder, (), seed, _KEYS)
    sweep = {name: constants.maker(f"sweep.{name}", each).make() for name, each in given.items()}
    recipes = Recipes(folder, dict.fromkeys([*sweep, "horizon", "delay"]), seed, _KEYS)
    timing = Recipes(folder, sweep, seed, _KEYS)
    learners = _entries("learners", tables)
    output = tables.get("output", f"{path.stem}-results")
    if not isinstance(output, str):
        raise ValueError(f"output must be a folder's name in quotes, not {output!r}")
    return {
        **{key: tables[key] for key in _PASSED_ON if key in tables},
        **{
            key: tables[key] if isinstance(tables[key], list) else timing.maker(key, tables[key])
            for key in ("horizon", "delay")
            if key in tables
        },
        "learners": [recipes.maker(*each, LEARNERS) for each in learners],
        "env": _envs(_entries("env", tables), recipes),
        "sweep": sweep,
        "output": folder / Path(output).expanduser(),
    }


def _require_known_keys(tables: dict[str, Any]) -> None:
    for key in (key for key in tables if key not in _KEYS):
        advice = suggestion(_SYNONYMS.get(key, key), _KEYS)
        if key in ("workers", "cluster"):
            advice = f"pass {option(key)} to the command, since it does not change the results"
        elif key in ("graph", "problem"):
            advice = f"it belongs to an environment, as [env.{key}]"
        raise ValueError(f"{key}: an experiment has no such key; {advice}")
    for key in (key for key in _EXAMPLES if key not in tables):
        under = [name for name, each in tables.items() if isinstance(each, dict) and key in each]
        if under:
            raise ValueError(f"{under[0]}.{key}: move {key} above the first table")
        raise ValueError(f"{key} is missing; add {_EXAMPLES[key]}")


def _entries(key: str, tables: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """A name alone is short for a table that uses it. Several count from 1, as people do."""
    several = isinstance(tables[key], list)
    entries = []
    for place, each in enumerate(tables[key] if several else [tables[key]], 1):
        where = f"{key}[{place}]" if several else key
        table = {"use": each} if isinstance(each, str) else each
        if not isinstance(table, dict) or "use" not in table:
            example = "Exp3" if key == "learners" else "Bernoulli"
            raise ValueError(f'{where}: say what it is, as in use = "{example}"')
        entries.append((where, table))
    return entries


def _envs(entries: list[tuple[str, dict[str, Any]]], recipes: Recipes) -> dict[str, Maker]:
    makers: dict[str, Maker] = {}
    for where, table in entries:
        name = str(table.pop("name", str(table["use"]).rpartition(":")[2].lstrip("$")))
        if name in makers:
            raise ValueError(f'{where}: another environment is called {name!r}; add name = "…"')
        makers[name] = recipes.maker(where, table, ENVS)
    return makers
