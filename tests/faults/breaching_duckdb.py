"""The real DuckDB with one promise of the engine contract broken, chosen by the setting `breach`."""

import threading
from dataclasses import replace

from faulty_duckdb import pass_time

from benchgate.platforms.duckdb import DuckDB, DuckDBSession


class FetchedLater:
    """Runs its query only when it is sent to the parent, after the clock has stopped."""

    def __init__(self, fetch):
        self.fetch = fetch

    def __reduce__(self):
        return self.fetch().__reduce__()


class BreachingSession(DuckDBSession):
    def __init__(self, engine):
        super().__init__(engine.connection.cursor())
        self.engine = engine

    def prepare(self, query):
        run, remembered = super().prepare(query), self.engine.remembered

        def one_at_a_time():
            with self.engine.turn:
                return run()

        def remembers():
            if query not in remembered:
                pass_time(30)  # so that no stall can make a repeat look as slow
                remembered[query] = run()
            return remembered[query]

        return {
            "lazy": lambda: [FetchedLater(lambda: run()[0])],
            "first_rows_only": lambda: [run()[0].slice(0, 2048)],
            "one_at_a_time": one_at_a_time,
            "remembers": remembers,
        }.get(self.engine.breach, run)

    def cancel(self):
        if self.engine.breach != "cannot_cancel":
            super().cancel()


class BreachingDuckDB(DuckDB):
    def __init__(self, setup):
        settings = dict(setup.settings)
        self.breach, self.remembered, self.turn = settings.pop("breach"), {}, threading.Lock()
        super().__init__(replace(setup, settings=settings))

    def session(self):
        return BreachingSession(self)
