"""A day's run on the state of 100,000 series, as a whole process, as the history grows: python -m benchmarks.resume"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import HANNAN
from benchmarks.scale import panel
from benchmarks.timing import run_process, show

SERIES = 100_000


def main():
    show("days of history", "seconds", "state, MB", first=18)
    with TemporaryDirectory() as folder:
        state, table, outcomes = (Path(folder, name) for name in ("state", "rows.parquet", "outcomes.parquet"))

        def run(first, days):
            """The last day's outcomes come with the next run, in a second file."""
            rows = panel(SERIES, days, first=first).drop(columns="region")
            is_last = rows.time == rows.time.max()
            rows.assign(y=rows.y.mask(is_last)).to_parquet(table)
            seconds, _ = run_process(
                [HANNAN, "combine", table, "--state", state, *(["--outcomes", outcomes] if first > 0 else [])]
            )
            rows.loc[is_last, ["series", "time", "y"]].to_parquet(outcomes)
            return seconds

        done = 0
        for history in (4, 40):
            run(done, history - done)
            done = history + 3
            show(
                history,
                f"{min(run(day, 1) for day in range(history, done)):.2f}",
                f"{state.stat().st_size / 1e6:,.0f}",
                first=18,
            )


if __name__ == "__main__":
    main()
