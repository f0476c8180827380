"""Compiled steps on disk. The cache only saves time, so no fault in it is ever an error.

Numba's own files have no checksum, are stale when a file that they do not watch is edited, and
are never removed. These are named by the whole package's source, and go where Numba's would.
"""

import functools
import hashlib
import pickle
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache

from graphbandits._jit.options import source_digest

_CHECKSUM_BYTES = 32


class CacheFiles:
    """The files of one function, each a checksum and then a pickle. It replaces Numba's index."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder = Path(folder)
        self._name = name

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(pickled).digest():
                return pickle.loads(pickled)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        _remove_old_files(self._folder)
        pickled = serialize.dumps(compiled)
        draft = self._folder / f"{_release()}-{uuid.uuid4().hex}.nbc"
        try:
            draft.write_bytes(hashlib.sha256(pickled).digest() + pickled)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        """The key names the processor and Python's bytecode."""
        variant = hashlib.sha256(repr(key).encode()).hexdigest()[:8]
        return self._folder / f"{_release()}-{self._name}-{variant}.nbc"


class StepCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, on `CacheFiles`."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = CacheFiles(self.cache_path, function.__qualname__)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # The disk is full, or the folder has gone.
            super().save_overload(signature, compiled)


def use_cache(dispatcher: Any) -> None:
    with suppress(RuntimeError):  # Numba found no folder that it may write to.
        dispatcher._cache = StepCache(dispatcher.py_func)


@functools.cache
def _release() -> str:
    return hashlib.sha256(f"{source_digest()} {numba.__version__}".encode()).hexdigest()[:12]


@functools.cache
def _remove_old_files(folder: Path) -> None:
    """The folder serves this one installation, so no other release can want them."""
    for path in folder.glob("*.nbc"):
        if not path.name.startswith(_release()):
            with suppress(OSError):
                path.unlink()
