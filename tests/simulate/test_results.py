import io
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

import graphbandits as gb
from graphbandits.files import results as results_file

ENV = gb.envs.Bernoulli([0.3, 0.5, 0.6], gb.graphs.ordered(3))


@pytest.fixture(scope="module")
def results():
    return gb.compare(
        [gb.UCBN(), gb.Exp3(name="_from $1 to $\\2")], ENV, 1001, runs=7, checkpoints=10
    )


def test_the_frames_agree(results):
    summary, runs, curves = results.summary(), results.runs(), results.curves()
    assert summary["learner"].tolist() == ["UCBN", "_from $1 to $\\2"]
    for _, row in summary.iterrows():
        finals = runs[runs["learner"] == row["learner"]]["regret"]
        interval = stats.ttest_1samp(finals, 0).confidence_interval()
        assert [row["regret"], row["low"], row["high"]] == pytest.approx([finals.mean(), *interval])
        last = curves[curves["learner"] == row["learner"]].iloc[-1]
        assert (last["round"], last["high"]) == (1001, pytest.approx(row["high"]))
    assert len(curves) == 20


def test_a_paired_difference(results):
    first, second = results.regret[:, :, -1]
    expected = (first - second).mean(), *stats.ttest_rel(first, second).confidence_interval()
    assert results.difference(*results.config.learners) == pytest.approx(expected)


def test_one_run_has_no_interval():
    assert gb.compare(gb.Exp3(), ENV, 10, runs=1).summary()[["low", "high"]].isna().all(axis=None)


def test_the_plot_draws_each_curve_and_keeps_labels_as_text(results):
    figure, ax = pyplot.subplots()
    assert results.plot(ax=ax) is ax
    assert ax.lines[1].get_ydata() == pytest.approx(results.regret[1].mean(axis=0))
    assert len(ax.collections) == len(ax.get_legend().get_texts()) == 2
    assert "Pseudo-regret against the arm with the best mean" in ax.get_ylabel()
    figure.savefig(io.BytesIO())  # As a formula, that label would not parse.
    assert results.plot().figure is not figure
    pyplot.close("all")


def test_save_and_load(results, tmp_path):
    results.save(path := tmp_path / "results.parquet")
    loaded = gb.Results.load(path)
    assert loaded.config == results.config
    for frame in ("summary", "curves", "runs"):
        pd.testing.assert_frame_equal(getattr(loaded, frame)(), getattr(results, frame)())
    assert list(pd.read_parquet(path)) == ["learner", "run", "round", "regret", "loss"]


def test_a_file_of_format_1_opens():
    loaded = gb.Results.load(Path(__file__).parents[1] / "data" / "results-format-1.parquet")
    assert (loaded.config.seed, loaded.config.payoff) == (7, "profit")
    assert loaded.summary()["profit"].tolist() == [8, 6]
    assert loaded.curves()["regret"].tolist() == [2, 0, 1, 0, 0, 1, 0, 2]


def test_a_failed_save_leaves_the_old_file(results, tmp_path, monkeypatch):
    (path := tmp_path / "results.parquet").write_bytes(b"old")

    def fill_the_disk(table, file, **options):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(results_file.pq, "write_table", fill_the_disk)
    with pytest.raises(OSError, match=r"No space.*results\.parquet"):
        results.save(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_damaged_and_foreign_files_are_refused(results, tmp_path):
    results.save(path := tmp_path / "results.parquet")
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[results_file.pq.read_metadata(path).row_group(0).column(3).data_page_offset - 9] ^= 1
    short = io.BytesIO()
    results_file.pq.write_table(results_file.pq.read_table(path)[:-14], short)
    foreign = pd.DataFrame({"a": [1]}).to_parquet()
    for content in (b"", whole[: len(whole) // 2], b"a,b\n", foreign, flipped, short.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged, or is not a results file"):
            gb.Results.load(path)


def test_a_newer_format_is_refused(results, tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(results_file, "FORMAT", 2)
        results.save(tmp_path / "new")
    with pytest.raises(ValueError, match=r"has format 2.*upgrade"):
        gb.Results.load(tmp_path / "new")
