"""Adds to the site what lies outside docs/: the README, the examples and the API reference."""

import inspect
from pathlib import Path

from mkdocs.structure.files import File

import graphbandits as gb
from graphbandits import learners

ROOT = Path(__file__).parents[2]
DATA_LICENCE = "src/graphbandits/datasets/yaz"
CODE = {".py": "python", ".toml": "toml"}
REFERENCE = {
    "gb": ("The top level", gb, [name for name in gb.__all__ if name not in learners.__all__]),
    "learners": ("Learners", gb, sorted(learners.__all__)),
    **{
        name: (f"gb.{name}", getattr(gb, name), getattr(gb, name).__all__)
        for name in ("graphs", "envs", "problems", "kit")
    },
}


def on_files(files, config):
    def add(uri, **source):
        files.append(File.generated(config, uri, **source))

    for uri, name in (("index.md", "README.md"), ("changelog.md", "CHANGELOG.md")):
        text = (ROOT / name).read_text("utf-8")
        add(uri, content=text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md"))
    for name in ("README.md", "LICENSE"):
        add(f"{DATA_LICENCE}/{name}", abs_src_path=str(ROOT / DATA_LICENCE / name))
    for path in ROOT.glob("examples/*.*"):
        if path.suffix in CODE:
            code = f"```{CODE[path.suffix]}\n{path.read_text('utf-8')}```"
            add(f"examples/{path.name}.md", content=f"# `{path.name}`\n\n{code}")
        else:
            add(f"examples/{path.name}", abs_src_path=str(path))
    for page, (title, module, names) in REFERENCE.items():
        entries = [entry(module, name) for name in names]
        entries += shared_options() if page == "learners" else []
        add(f"api/{page}.md", content="\n\n".join([f"# {title}", *entries]))
    return files


def entry(module, name):
    member = getattr(module, name)
    if inspect.ismodule(member):
        return f"## gb.{name}\n\nIt has [a page of its own]({name}.md)."
    if module is not gb and getattr(gb, name, None) is member:
        return f"## {name}\n\nIt is [`gb.{name}`][{member.__module__}.{name}]."
    member = getattr(member, "py_func", member)
    heading = f"{module.__name__.replace('graphbandits', 'gb')}.{name}"
    inherited = ", inherited_members: true" if member is gb.Results else ""
    options = f"    options: {{heading: {heading}, toc_label: {name}{inherited}}}"
    return f"::: {member.__module__}.{member.__name__}\n{options}"


def shared_options():
    """Some options are described once, in a base class that is not public itself."""
    public = [getattr(gb, name) for name in learners.__all__]
    bases = {base for kind in public for base in kind.__mro__ if issubclass(base, gb.Learner)}
    paths = sorted(f"{base.__module__}.{base.__name__}" for base in bases.difference(public))
    options = "    options: {heading_level: 3, members: false}"
    return ["## Shared options", *(f"::: {path}\n{options}" for path in paths)]


def on_page_markdown(markdown, **_):
    for suffix in CODE:
        for path in ROOT.glob(f"examples/*{suffix}"):
            markdown = markdown.replace(
                f"](../examples/{path.name})", f"](examples/{path.name}.md)"
            )
    return markdown.replace("](../examples/", "](examples/")
