"""Real forecasts, kept beside the checkout under their own licences, and how each file was issued."""

from pathlib import Path

import pandas as pd

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FORECASTS, SUITE = DATA / "forecast", DATA / "suite"

OPTIONS = {
    "fr_load_weekly": {},
    "fr_load_covid": {},
    "uk_supply_monthly": {},
    "epf_DE": {"block": "day"},
    "epf_FR": {"block": "day"},
    "epf_NP": {"block": "day"},
    "weather_srft": {"delay": 1},
    "spf_unemp": {},
    "flusight_q50": {"loss": "pinball:0.5"},
    "flusight_q90": {"loss": "pinball:0.9"},
    "tennis_odds": {"loss": "brier"},
}


def suite():
    """Each table of the suite, and its options."""
    tables = {}
    for name, loss in pd.read_csv(SUITE / "manifest.csv", index_col="name").loss.items():
        table = pd.read_parquet(SUITE / f"{name}.parquet")
        options = {"target": "y", "time": "time", "issued": "issued", "by": "series", "loss": loss}
        options["ignore"] = [column for column in table if column.startswith(("compare_", "key_"))]
        tables[name] = table, options | ({"level": "level"} if "level" in table else {})
    return tables
