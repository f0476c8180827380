"""Nothing that a user passes, types or saves may crash the interpreter or use up its memory."""

import bad_commands
import damaged_files
import oversized
import public_calls
import pytest
from capped import faults_from

import graphbandits as gb
from graphbandits.cli.main import main


@pytest.mark.parametrize("trials", [public_calls, damaged_files, bad_commands, oversized])
def test_it_gives_a_result_or_a_clear_refusal(trials, tmp_path):
    assert faults_from(trials, tmp_path) == []


@pytest.mark.parametrize(
    ("error", "said"), [(MemoryError(), "out of memory"), (TypeError("not a list"), "not a list")]
)
def test_a_command_shows_no_traceback(error, said, monkeypatch, capsys):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("graphbandits.cli.graph._run", fail)
    assert main(["graph", "edges.txt"]) == 2
    assert capsys.readouterr().err.startswith(f"graphbandits: error: {said}")


@pytest.mark.parametrize(
    ("call", "is_clear"),
    [(lambda: gb.graphs.bandit("x"), True), (lambda: gb.kit.Setting(3).arms, False)],
)
def test_an_accidental_type_error_is_not_taken_for_a_refusal(call, is_clear):
    with pytest.raises(TypeError) as caught:
        call()
    assert public_calls.is_a_refusal(caught.value) == is_clear
