"""What each stage and rule keeps and forecasts, beside its versions: python -m tests.storage.fingerprints

Run it after raising a version. It will not record a change under the old one.
"""

import hashlib
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

import hannan
from hannan.forecast.auto.switches import Switches
from hannan.numerics.state import parts, versions
from hannan.rules import RULES
from hannan.storage.learned import by_field, learned_by
from tests.tables_of_forecasts import troubled

RECORD = Path(__file__).with_name("fingerprints.json")


def fingerprint(models, issued, concerns=lambda name: True):
    layout, numbered = {}, {}
    for k, model in enumerate(models):
        arrays = by_field(learned_by(model, np.zeros((1, model.ticket_type.itemsize // 8)), f"{k}."))
        layout |= {name: [array.dtype.str, array.shape[1:]] for name, array in arrays.items()}
        for path, part in parts(model, str(k)):
            layout |= {f"{path}.{name}": value for name, value in part._asdict().items() if type(value) is float}
        numbered |= versions(model, str(k))
    text = json.dumps({name: value for name, value in layout.items() if concerns(name)}, sort_keys=True)
    values = np.nan_to_num(np.ravel(issued))
    return {
        "versions": {name: version for name, version in numbered.items() if concerns(name)},
        "layout": hashlib.sha256(text.encode()).hexdigest()[:16],
        # Projections stand in for a hash, which the last digit on another processor would change.
        "forecasts": [float(f"{np.cos(np.arange(values.size) * turn) @ values:.12g}") for turn in (0, 1, 2.5)],
    }


def of_combiner(concerns=lambda name: True, table=None, **options):
    result = hannan.combine(troubled() if table is None else table, **options)
    issued = np.column_stack([result.forecast, result.run.issued.ends])
    return fingerprint(result.run._pass[0].models, issued, concerns)


def of_stage(stage):
    """With only the history that all read, so that a change to one stage asks nothing of the others."""
    off = ",".join(f"{other}=0" for other in Switches._fields if other not in (stage, "history"))
    return of_combiner(
        lambda name: name == "0" or name.split(".")[1] in (stage, "history"), rule=f"auto:{off}", loss="square"
    )


def of_seller(**options):
    seller, prices = hannan.Seller(seed=0, **options), []
    for buyer in range(600):
        seller.update(offer := seller.offer(), value=buyer * 0.37 % 1 * (1 if buyer < 300 else 0.4))
        prices.append(offer.price + offer.probability)
    return fingerprint([seller._driver.model], prices)


def of_calibrator(hedge):
    calibrator, issued = hannan.Calibrator(hedge=hedge, seed=0), []
    for t in range(300):
        issued.append(calibrator.predict(raw := t * 0.37 % 1))
        calibrator.update(t * 0.61 % 1 < raw**2)
    return fingerprint([calibrator._driver.model], issued)


def of_classifier():
    calibrator, issued = hannan.Calibrator(by=["a", "b"], classes=range(3)), []
    for t in range(300):
        raw = np.cos(t * np.arange(1, 4)) ** 2 + 0.01
        issued.append(calibrator.predict(raw / raw.sum(), group=(t % 2, t % 5)))
        calibrator.update(raw.argmax() * (t % 2))
    return fingerprint([calibrator._driver.model], issued)


SUBJECTS = {
    **{f"stage {stage}": partial(of_stage, stage) for stage in Switches._fields},
    **{f"auto {loss}": partial(of_combiner, loss=loss) for loss in ("square", "absolute")},
    "auto covariates": lambda: of_combiner(
        table=troubled().assign(a=np.cos(np.arange(240)), b=list("pqr") * 80), covariates="a,b", by="series"
    ),
    "intervals": partial(of_combiner, rule="mlpol", interval=0.8),
    **{f"rule {name}": partial(of_combiner, rule=name, min=0, max=2000) for name in RULES},
    **{f"seller {rule}": partial(of_seller, prices="0.1:1:0.1", rule=rule) for rule in ("imed", "med", "tsallis")},
    "seller bids": partial(of_seller, prices="0:1", feedback="bids"),
    **{f"calibrator hedge={hedge}": partial(of_calibrator, hedge) for hedge in (False, True)},
    "calibrator of classes": of_classifier,
}


def complaint(name, now, recorded):
    """Empty if `now` may take the place of what is recorded."""
    alike = now["layout"] == recorded["layout"] and np.allclose(now["forecasts"], recorded["forecasts"], 1e-8, 1e-6)
    if alike or any(version > recorded["versions"].get(part, 1) for part, version in now["versions"].items()):
        return ""
    return (
        f"{name} has changed, and no version has. Raise it with @versioned, and rename any field whose meaning "
        "changed. Then run python -m tests.storage.fingerprints."
    )


def main():
    record, now = json.loads(RECORD.read_text()), {name: make() for name, make in SUBJECTS.items()}
    if complaints := [
        said for name in now.keys() & record.keys() if (said := complaint(name, now[name], record[name]))
    ]:
        sys.exit("\n".join(complaints))
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in now.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
