"""The command, as whole processes: python -m benchmarks.command"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.real_data import FORECASTS
from benchmarks.timing import best_process, run_process, show

HANNAN = Path(sys.executable).with_name("hannan")
READ_WITH_DUCKDB = "import duckdb, sys; duckdb.sql(f\"create table t as from read_csv('{sys.argv[1]}')\")"


def write_large_csv(path, series, times):
    experts = ", ".join(f"round(y + (random() - 0.5) * {k + 2}, 4) as model{k}" for k in range(10))
    key = "'s' || s as series, " if series > 1 else ""
    step = "day" if series > 1 else "minute"
    start = "timestamp '2020-01-01'"
    duckdb.sql(
        f"""copy (select ({start} + interval (t) {step})::{"date" if series > 1 else "timestamp"} as time, {key}
        round(y + random(), 4) as y, {experts} from (select t, s, 100 + 20 * sin(t / 7 + s) as y
        from range({series}) a(s), range({times}) b(t) order by s, t)) to '{path}'"""
    )


def main():
    show("", "seconds", "vs DuckDB", "memory/file", first=46)
    show("hannan --help", f"{best_process([HANNAN, '--help'])[0]:.2f}", first=46)
    with TemporaryDirectory() as folder:
        if FORECASTS.is_dir():
            prices = [HANNAN, "combine", FORECASTS / "epf_DE.csv", "--block", "day"]
            show("epf_DE.csv, first run ever", f"{run_process(prices, NUMBA_CACHE_DIR=folder)[0]:.2f}", first=46)
            show("epf_DE.csv", f"{best_process(prices)[0]:.2f}", first=46)
        for shape, series, times in (("one series", 1, 1_850_000), ("1,000 series", 1000, 1900)):
            path = Path(folder, "large.csv")
            write_large_csv(path, series, times)
            size, reading = path.stat().st_size, best_process([sys.executable, "-c", READ_WITH_DUCKDB, path], 3)[0]
            show(f"{size / 1e6:.0f} MB, {shape}: DuckDB reads it", f"{reading:.2f}", first=46)
            for rule in ("mlpol", "auto"):
                seconds, memory = best_process([HANNAN, "combine", path, "--delay", "0", "--rule", rule], 3)
                show(
                    f"  --rule {rule}", f"{seconds:.2f}", f"{seconds / reading:.2f}x", f"{memory / size:.2f}x", first=46
                )


if __name__ == "__main__":
    main()
