"""Parsing comes before any heavy import, so that help and mistakes are answered at once."""

import argparse
import gc
import io
import os
import shlex
import sys
from collections.abc import Sequence

from graphbandits.cli import agent, graph, replay, reproduce, run
from graphbandits.cli.options import as_flag, remark
from graphbandits.cli.problem_options import problem_kinds
from graphbandits.core.text import option_spelling
from graphbandits.core.version import __version__


def command() -> int:
    """As a process. Numba makes so many lasting objects that collecting them takes a while."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="graphbandits",
        description="Online learning where one action tells you how others would have done.",
    )
    parser.add_argument("--version", action="version", version=f"graphbandits {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    arguments = sys.argv[1:] if arguments is None else arguments
    # Listing the problems imports NumPy, which the other commands' help need not wait for.
    needs_problems = "replay" in arguments or "new" in arguments
    kinds = problem_kinds() if needs_problems else {}
    replay.add_commands(commands, kinds)
    agent.add_commands(commands, kinds)
    graph.add_commands(commands)
    run.add_commands(commands)
    reproduce.add_commands(commands)
    options, rest = parser.parse_known_args(arguments)
    # argparse takes a list of operands to be empty if an option comes before it.
    if rest and (not hasattr(options, "rows") or any(each.startswith("-") for each in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.rows = [*getattr(options, "rows", ()), *rest]
    options.typed = shlex.join([parser.prog, *arguments])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal has α.
    spelling = option_spelling.set(as_flag)
    try:
        options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        remark("graphbandits: interrupted")
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has gone.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MemoryError:
        remark("graphbandits: error: out of memory; try a smaller input")
        return 2
    except (OSError, TypeError, ValueError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        remark(f"graphbandits: error: {cause}")
        return 2
    finally:
        option_spelling.reset(spelling)
    return 0
