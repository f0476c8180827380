"""Users' Python files, imported as they are now."""

import importlib.util
import sys
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType, ModuleType

_folders: list[str] = []
"""Those that were put on `sys.path`. They stay there, since a method may import when it runs."""


class _FromSource(SourceFileLoader):
    """Cached bytecode misses an edit that keeps the file's size and falls in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def forget_loaded_code() -> None:
    """So that edits are seen, and one folder's `helpers.py` never stands in for another's."""
    loaded = {
        name
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and _was_loaded_here(module)
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in loaded]:
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    _folders.clear()


def _was_loaded_here(module: ModuleType) -> bool:
    spec = vars(module).get("__spec__")
    if spec is None or "." in spec.name:
        return False
    places = spec.submodule_search_locations or ()
    return isinstance(spec.loader, _FromSource) or any(
        str(Path(place).parent) in _folders for place in places
    )


def load_code(path: Path) -> ModuleType:
    """The module in a file, which may import the files beside it."""
    path = path.resolve()
    folder, name = str(path.parent), path.stem.replace(".", "_")
    if folder not in sys.path:
        sys.path.append(folder)  # Last, so that a user's `random.py` hides nothing.
        _folders.append(folder)
    loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, [".py"])
    sys.path_importer_cache[folder] = FileFinder(folder, *loaders)
    while not _is_free(name, path):
        name += "_"
    if name not in sys.modules:
        loader = _FromSource(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _is_free(name: str, path: Path) -> bool:
    if name in sys.modules:
        loader = getattr(sys.modules[name], "__loader__", None)
        return isinstance(loader, _FromSource) and loader.path == str(path)
    spec = importlib.util.find_spec(name)
    return spec is None or spec.origin == str(path)
