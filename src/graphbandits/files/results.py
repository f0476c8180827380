"""The results file: one Parquet table, with the configuration as JSON in its metadata."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphbandits.core.arrays import Floats, Ints
from graphbandits.files.text import replacing

FORMAT = 1
_KEY = b"graphbandits"

Config = TypeVar("Config")


def write_results(
    path: str | os.PathLike[str], config: dict[str, Any], rounds: Ints, regret: Floats, loss: Floats
) -> None:
    columns = {**_keys(config, rounds), "regret": regret.ravel(), "loss": loss.ravel()}
    table = pa.table(columns, metadata={_KEY: json.dumps({"format": FORMAT, "config": config})})
    with replacing(path) as file:
        pq.write_table(table, file, write_page_checksum=True)


def read_results(
    path: str | os.PathLike[str], make_config: Callable[..., Config]
) -> tuple[Config, Ints, Floats, Floats]:
    with Path(path).open("rb") as file, refusing_damage(path):
        parquet = pq.ParquetFile(file, page_checksum_verification=True)
        header = json.loads(parquet.metadata.metadata[_KEY])
        if header["format"] <= FORMAT:
            return _contents(parquet.read(use_threads=False), header["config"], make_config)
    raise newer_format(path, header["format"], FORMAT)


@contextmanager
def refusing_damage(path: str | os.PathLike[str], kind: str = "a results file") -> Iterator[None]:
    try:
        yield
    except (
        pa.ArrowException,
        OSError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        ZeroDivisionError,
    ) as error:
        raise ValueError(f"{path} is damaged, or is not {kind} of graphbandits") from error


def newer_format(path: str | os.PathLike[str], found: int, known: int) -> ValueError:
    return ValueError(
        f"{path} has format {found}, and this version of graphbandits reads up to {known}; "
        "upgrade it"
    )


def _contents(
    table: Any, config: dict[str, Any], make_config: Callable[..., Config]
) -> tuple[Config, Ints, Floats, Floats]:
    shape = (len(config["learners"]), config["runs"], -1)
    rounds, regret, loss = (
        table[name].to_numpy().reshape(shape) for name in ("round", "regret", "loss")
    )
    checkpoints = rounds[0, 0].copy()
    keys = _keys(config, checkpoints)
    if checkpoints[-1] != config["horizon"] or not all(
        np.array_equal(table[name], keys[name]) for name in ("run", "round")
    ):
        raise ValueError("its rows do not match its configuration")
    fields = {
        key: tuple(value) if isinstance(value, list) else value for key, value in config.items()
    }
    return make_config(**fields), checkpoints, regret, loss


def _keys(config: dict[str, Any], rounds: Ints) -> dict[str, Any]:
    shape = (len(config["learners"]), config["runs"], len(rounds))
    learner, run, checkpoint = np.indices(shape, np.int32).reshape(3, -1)
    names = pa.DictionaryArray.from_arrays(learner, list(config["learners"]))
    return {"learner": names, "run": run, "round": rounds[checkpoint]}
