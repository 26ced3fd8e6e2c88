import sqlite3
from contextlib import closing

from sqlalchemy import NullPool, create_engine, text

from techpulse_curation.orchestration.local.sqlite import synced_at_the_end

NORMAL, FULL = 1, 2


def database(path, journal_mode):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {journal_mode}; CREATE TABLE events (number)")
    return create_engine(f"sqlite:///{path}", poolclass=NullPool)


def store_event(engine):
    with engine.begin() as connection:
        connection.execute(text("INSERT INTO events VALUES (1)"))
        return connection.execute(text("PRAGMA synchronous")).scalar()


def test_events_show_at_once_and_reach_the_database_file_at_the_end(tmp_path):
    path = tmp_path / "run.db"
    engine = database(path, "WAL")
    with synced_at_the_end():
        assert [store_event(engine), store_event(engine)] == [NORMAL, NORMAL]
        assert (tmp_path / "run.db-wal").stat().st_size
        with closing(sqlite3.connect(path)) as reader:
            assert reader.execute("SELECT count(*) FROM events").fetchall() == [(2,)]
    assert list(tmp_path.iterdir()) == [path]
    assert store_event(engine) == FULL


def test_a_database_that_a_power_cut_could_then_damage_is_left_alone(tmp_path):
    engine = database(tmp_path / "runs.db", "DELETE")
    with synced_at_the_end():
        assert store_event(engine) == FULL
