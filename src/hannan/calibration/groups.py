"""The slot that each group has in a calibrator's model."""

from collections.abc import Iterable, Sequence

import numpy as np

from hannan.calibration.class_model import ClassModel
from hannan.calibration.log_odds import curves_for
from hannan.calibration.model import CalibratorModel, SavedSettings
from hannan.errors import InputError
from hannan.numerics.arrays import Floats
from hannan.online.driver import OnlineDriver
from hannan.tables.keys import KEY_SEPARATOR, Numbering, join_key

Model = CalibratorModel | ClassModel

MOST_CLASSES = 1000
MOST_CURVES = 200_000  # of 3.5 kB each
_MOST_CURVES_FOR_OVERLAPS = 10_000


class Groups:
    """A group is a label of one column in `by`. With several columns, the rows that share every label are one too.

    A key is the column's name and the label, or the empty name and all the labels. Slot 0 stands for no group.
    """

    def __init__(self, settings: SavedSettings) -> None:
        self.hedge, self.by, self.classes = settings["hedge"], settings.get("by", []), settings.get("classes", [])
        self._slots = Numbering.of(["", *settings.get("groups", [])])
        self._curves = curves_for(len(self.classes) or 2)
        if len(self.classes) == 1 or len(self.classes) > MOST_CLASSES:
            raise InputError(f"There may be 2 to {MOST_CLASSES:,} classes, not {len(self.classes):,}.")
        if self.hedge and not self.is_plain:
            raise InputError("Hedging is for one probability, without groups. Leave out either.")

    @property
    def is_plain(self) -> bool:
        return not (self.by or self.classes)

    def settings(self) -> SavedSettings:
        return {"hedge": self.hedge, "by": self.by, "classes": self.classes, "groups": list(self._slots)[1:]}

    def new_model(self) -> Model:
        if self.is_plain:
            return CalibratorModel.start(self.hedge)
        return ClassModel.start(len(self.classes), len(self.by) + (len(self.by) > 1), len(self._slots))

    def named(self) -> list[tuple[int, str, str]]:
        """The slot, the column and the label of each group of one column."""
        parts = ((slot, *key.partition(KEY_SEPARATOR)) for key, slot in self._slots.items())
        return [(slot, column, label) for slot, column, _, label in parts if column]

    def slots(self, rows: Sequence[Sequence[str]], admit: bool = True) -> Floats:
        """For each row of labels, the slot of its overlap if there are several columns, and then each column's.

        A new group gets a slot if it is to be admitted. New overlaps get none once the groups are many.
        """
        own = [[label and join_key([name, label]) for name, label in zip(self.by, row, strict=True)] for row in rows]
        overlaps = [[join_key(["", *row]) if all(row) else ""] if len(self.by) > 1 else [] for row in rows]
        if admit:
            new = self._new(own)
            if (len(self._slots) + len(new)) * self._curves > MOST_CURVES:
                raise InputError(
                    f"That makes more than {MOST_CURVES // self._curves - 1:,} groups, the limit. "
                    "Group by a column that has fewer labels."
                )
            self._slots.codes(new)
            room = max(_MOST_CURVES_FOR_OVERLAPS // self._curves - len(self._slots), 0)
            self._slots.codes(self._new(overlaps)[:room])
        found = [[self._slots.get(key, 0) for key in first + rest] for first, rest in zip(overlaps, own, strict=True)]
        return np.array(found, np.float64)

    def make_room(self, driver: OnlineDriver[Model]) -> None:
        """Grow the driver's model, so that it has every slot."""
        if isinstance(model := driver.model, ClassModel) and (room := len(model.group_sums)) < len(self._slots):
            driver.use(model.with_slots(max(len(self._slots), room + room // 2)))

    def _new(self, rows: Iterable[list[str]]) -> list[str]:
        return list(dict.fromkeys(key for row in rows for key in row if key not in self._slots))
