"""A store loses no call when its files are copied, replaced, restored or read by others."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import loss_table, play, run_python, sql

import graphbandits as gb
from graphbandits.cli.main import main
from graphbandits.live.store import connection, database, locks

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows keeps open files in place")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(database, "_SECONDS_TRUSTED", 0)


def new_shop(path="shop.db"):
    return gb.Agent(gb.graphs.bandit(3), gb.Exp3(), seed=0, store=path)


def days(agent, count):
    for _ in range(count):
        decision = agent.choose()
        agent.update(decision, losses={decision.arm: 0.5})


def outcomes_in(path):
    with gb.Agent.open(path) as agent:
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
        return agent.counts["outcomes"]


def elsewhere(statement, ending="c.close()"):
    code = (
        f"import os, sqlite3; c = sqlite3.connect('shop.db'); c.execute({statement!r}).fetchall()"
    )
    return run_python(f"{code}; {ending}")


def as_after_a_kill(name):
    """Another process copies the files as they are, which is all that a kill would leave."""
    for ending in ("", "-wal"):
        subprocess.run(["cp", f"shop.db{ending}", f"{name}{ending}"], check=True)


@pytest.mark.parametrize("has_second_hold", [True, False])
def test_a_process_that_copies_its_own_store(has_second_hold, monkeypatch):
    if not has_second_hold:
        monkeypatch.setattr(locks.Hold, "take", lambda _: None)
    agent = new_shop()
    other = gb.Agent.open("shop.db")
    days(agent, 10)
    for ending in ("", "-wal", "-shm"):
        shutil.copy(f"shop.db{ending}", f"copy.db{ending}")
    elsewhere("SELECT count(*) FROM events")
    assert Path("shop.db-wal").exists() == (has_second_hold and sys.platform == "linux")
    days(agent, 10)
    days(other, 5)
    as_after_a_kill("killed.db")
    assert outcomes_in("killed.db") == 25


def test_a_log_that_is_deleted_is_saved_from_the_open_handle():
    agent = new_shop()
    days(agent, 10)
    Path("shop.db-wal").unlink()
    days(agent, 10)
    as_after_a_kill("killed.db")
    assert outcomes_in("killed.db") == 20


def test_a_write_is_not_acknowledged_if_the_log_is_replaced_under_it(monkeypatch):
    monkeypatch.setattr(database, "_SECONDS_TRUSTED", 1e9)
    agent = new_shop()
    days(agent, 10)
    subprocess.run("cp shop.db-wal other && mv other shop.db-wal", shell=True, check=True)
    with pytest.raises(gb.StoreError, match="log file was replaced"):
        agent.choose()
    assert agent.counts["decisions"] == 10
    days(agent, 1)
    as_after_a_kill("killed.db")
    assert outcomes_in("killed.db") == 11


def test_a_stale_connection_leaves_a_newer_log_alone(monkeypatch):
    monkeypatch.setattr(locks.Hold, "take", lambda _: None)
    agent = new_shop()
    days(agent, 3)
    Path("shop.db").read_bytes()
    elsewhere("SELECT 1 FROM events")
    elsewhere("INSERT INTO series (name) VALUES ('late')", "c.commit(); os._exit(0)")
    assert agent.series_names == ("late",)


def test_a_store_that_is_replaced_while_it_is_closed():
    agent = new_shop()
    days(agent, 3)
    agent.backup("early.db")
    days(agent, 3)
    agent.close()
    Path("early.db").replace("shop.db")
    with pytest.raises(gb.StoreError, match="has lost calls"):
        agent.choose()
    assert agent.choose().id == 4
    agent.close()
    gb.Agent(gb.graphs.full(2), gb.Exp3(), store="other.db").close()
    Path("other.db").replace("shop.db")
    with pytest.raises(gb.StoreError, match="replaced by another store"):
        agent.choose()


def test_a_store_that_is_deleted_in_use():
    agent = new_shop()
    days(agent, 1)
    Path("shop.db").unlink()
    with pytest.raises(gb.StoreError, match="no such file"):
        agent.choose()


def by_sqlite(agent):
    with closing(sqlite3.connect("shop.db")) as store, closing(sqlite3.connect("copy.db")) as copy:
        store.backup(copy)


def by_copying(agent):
    agent.close()
    shutil.copy("shop.db", "copy.db")


def by_the_agent(agent):
    agent.backup("copy.db")


@pytest.mark.parametrize(
    ("back_up", "later"),
    [(by_sqlite, 20), (by_sqlite, 400), (by_the_agent, 20), (by_the_agent, 400), (by_copying, 400)],
)
def test_restoring_after_a_kill(back_up, later, capsys):
    agent = new_shop()
    days(agent, 10)
    back_up(agent)
    days(agent, later)
    as_after_a_kill("killed.db")
    as_after_a_kill("by-hand.db")

    assert main(["agent", "backup", "killed.db", "late.db"]) == 0
    assert main(["agent", "restore", "killed.db", "copy.db"]) == 0
    assert "killed.db.before-restore-1" in capsys.readouterr().err
    kept = [outcomes_in(name) for name in ("killed.db", "killed.db.before-restore-1", "late.db")]
    assert kept == [10, 10 + later, 10 + later]

    shutil.copy("copy.db", "by-hand.db")
    with pytest.raises(gb.StoreError, match="db-wal was written for another copy"):
        gb.Agent.open("by-hand.db")
    assert Path("by-hand.db").read_bytes() == Path("copy.db").read_bytes()
    assert main(["agent", "restore", "by-hand.db", "copy.db"]) == 0
    assert outcomes_in("by-hand.db") == 10


def test_a_backup_replaces_only_an_earlier_backup():
    agent = new_shop()
    for count in (2, 4):
        days(agent.series("north"), 1)
        days(agent, 2)
        agent.backup("copy.db")
        assert [each.name for each in Path().glob("copy.db*")] == ["copy.db"]
        assert outcomes_in("copy.db") == count
    with gb.Agent.open("copy.db") as used:
        days(used, 1)
    Path("notes.txt").write_text("keep me")
    for name in ("copy.db", "notes.txt", "shop.db", "shop.db-wal"):
        with pytest.raises(FileExistsError, match=r"not an earlier backup|in use|that ending"):
            agent.backup(name)
    assert (outcomes_in("copy.db"), Path("notes.txt").read_text()) == (5, "keep me")
    with pytest.raises(ValueError, match="only an agent with a store"):
        gb.Agent(gb.graphs.bandit(2), gb.Exp3()).backup("memory.db")


def test_what_cannot_be_restored_changes_nothing(capsys):
    agent = new_shop()
    days(agent, 30)
    agent.backup("copy.db")
    content = Path("copy.db").read_bytes()
    Path("damaged.db").write_bytes(content[:-2048] + b"x" * 2048)
    for backup, cause in [("copy.db", "in use"), ("damaged.db", "damaged"), ("shop.db", "itself")]:
        assert main(["agent", "restore", "shop.db", backup]) == 2
        assert cause in capsys.readouterr().err
    days(agent, 1)
    assert (outcomes_in("shop.db"), list(Path().glob("*before*")), list(Path().glob(".*"))) == (
        31,
        [],
        [],
    )


def test_checkpoints_hold_the_write_lock_and_keep_the_log_short(monkeypatch):
    """That rules out SQLite's WAL-reset bug, which needs a write during a checkpoint."""
    could_write = []

    def watching(on, statement, *values):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect("shop.db", timeout=0)) as other:
                try:
                    could_write.append(other.execute("BEGIN IMMEDIATE"))
                except sqlite3.OperationalError:
                    could_write.append(False)
        return execute(on, statement, *values)

    execute = database.execute
    monkeypatch.setattr(database, "execute", watching)
    agent = new_shop()
    days(agent, 600)
    assert len(could_write) > 1
    assert not any(could_write)
    assert agent._log.read(lambda log, _: log.store.rows("PRAGMA wal_autocheckpoint")) == [(0,)]
    assert Path("shop.db-wal").stat().st_size < 1.1 * connection.MOST_LOG_BYTES


TWO_USERS = """
import glob, os, sqlite3, graphbandits as gb
def as_user(user, work):
    if not (child := os.fork()):
        os.setuid(user)
        try: work()
        except Exception as error: print(error, flush=True)
        os._exit(0)
    os.waitpid(child, 0)
def choose():
    with gb.Agent.open("shop.db") as agent: print(agent.choose().id, flush=True)
def look():
    print(gb.Agent.open("shop.db").counts["decisions"], sorted(glob.glob("*")), flush=True)
gb.Agent(gb.graphs.bandit(2), gb.Exp3(), store="shop.db").close()
choose()
os.chown("shop.db", 1001, 1001)
os.chmod("shop.db", 0o644)
as_user(1002, look)
as_user(1002, choose)
as_user(1002, lambda: sqlite3.connect("shop.db").execute("SELECT 1 FROM events").fetchall())
print(os.stat("shop.db-shm").st_uid, flush=True)
as_user(1001, choose)
"""


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="it acts as two other users")
def test_a_reader_does_not_lock_the_owner_out():
    with tempfile.TemporaryDirectory() as shared:
        Path(shared).chmod(0o777)
        printed = run_python(f"import os; os.chdir({shared!r})\n{TWO_USERS}").splitlines()
    refusal = "shop.db: this user may read it, but not write to it"
    assert printed == ["1", "1 ['shop.db']", refusal, "1002", "2"]


@pytest.mark.parametrize("copy_by", ["backup", "hand"])
@pytest.mark.parametrize("later", [1, 2, 3, 5, 8])
def test_an_older_copy_is_never_joined_to_the_log_of_a_newer_store(copy_by, later):
    """However few pages the two differ by."""
    table = loss_table(40, 3)
    with gb.Agent(gb.graphs.bandit(3), gb.Exp3IX(), seed=0, store="live.db") as agent:
        play(agent, table)
        agent.backup("backup.db")
    shutil.copy("live.db", "hand.db")
    with gb.Agent.open("live.db") as agent:
        play(agent, table[:later])
    with gb.Agent.open("live.db") as agent:
        agent.choose()
        shutil.copy("live.db-wal", f"{copy_by}.db-wal")  # As after a kill and a copy by hand.
    with pytest.raises(gb.StoreError, match="written for another copy"):
        gb.Agent.open(f"{copy_by}.db")


def test_a_backup_cannot_take_the_name_of_one_of_sqlites_files():
    agent = gb.Agent(gb.graphs.bandit(3), gb.Exp3IX(), store="live.db")
    with agent, pytest.raises(gb.StoreError, match="that ending"):
        agent.backup("live.db-journal")
