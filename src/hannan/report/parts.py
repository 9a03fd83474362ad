"""What a page is made of. These are plain data: any text in them may be a user's, and is shown as text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hannan.numerics.arrays import Floats
from hannan.text import number

Tone = Literal["", "good", "bad", "unsure"]
Columns = Mapping[str, Floats]  # a chart's data, with its horizontal axis under "x"

INK, ACCENT, GREY, FAINT = "#1c2733", "#1a66c2", "#7c8896", "#d3d9e0"
# After Okabe and Ito, for colour-blind readers.
PALETTE = ("#e69f00", "#12a07c", "#cc6fa5", "#56b4e9", "#d55e00", "#7b68c8", "#a3ad3a", "#8c6249")


class TableCell(NamedTuple):
    """A table's cell. It sorts by `value`, or else by its text; `bar` is a share of a meter to fill, from `start`."""

    text: str
    value: float | None = None
    tone: Tone = ""
    bar: float | None = None
    start: float = 0
    link: int | None = None  # the entry that a click picks in the first menu of the page's picker

    @staticmethod
    def number(value: float) -> "TableCell":
        return TableCell(number(value), value)

    @staticmethod
    def share(value: float) -> "TableCell":
        return TableCell("-", value) if math.isnan(value) else TableCell(f"{value:.1%}", value, bar=value)


class Mix(NamedTuple):
    """A table's cell with several parts, each a name, its amount in words, and its share of a bar."""

    parts: Sequence[tuple[str, str, float]]


@dataclass(frozen=True)
class Table:
    """Sortable by any column. The first names the row, and the rest are flush right."""

    header: Sequence[str]
    rows: Sequence[Sequence[TableCell | Mix | str]]
    title: str = ""
    highlight: int | None = None  # a row
    descending: bool = False  # whether the first click on a heading puts the largest first


@dataclass(frozen=True)
class Grid:
    """A share for each row against each column, coloured by its side of a half. NaN is left blank."""

    names: Sequence[str]
    shares: Floats


@dataclass(frozen=True)
class Facts:
    """Terms, each with its description."""

    entries: Mapping[str, str]


@dataclass(frozen=True)
class Bars:
    """A few amounts on one scale. They may be negative, and the smallest still shows."""

    amounts: Mapping[str, float]


class Line(NamedTuple):
    """Marks are named in the legend and the tooltip by their label, if they have one."""

    column: str
    label: str = ""
    colour: str = ACCENT
    width: float = 1.5
    dashed: bool = False
    dots: float = 0  # their size
    hidden: bool = False  # until its entry in the legend is clicked


class Band(NamedTuple):
    low: str
    high: str
    label: str = ""
    colour: str = ACCENT


class Layer(NamedTuple):
    """An area stacked on the layers before it."""

    column: str
    label: str
    colour: str


Mark = Line | Band | Layer


@dataclass(frozen=True)
class Chart:
    """Earlier marks are drawn over later ones. Column names are ours, never a user's: labels carry those.

    `x` never falls, and a mark breaks off wherever its column is NaN.
    """

    title: str
    marks: Sequence[Mark]
    data: Columns
    x_label: str = ""
    dated: bool = False  # whether x counts milliseconds since 1970
    percent: bool = False
    log_x: bool = False
    log_y: bool = False
    y_range: tuple[float, float] | None = None
    height: int = 300
    future: float | None = None  # the x at which it starts


class View(NamedTuple):
    caption: str
    data: Columns  # for all of the picker's charts, under the same names in every view
    future: float | None = None
    opens_at: float | None = None  # the first x that is shown, until the reader asks for more
    thinned_until: float | None = None  # before this x only some points are kept, so close up they are not joined


@dataclass(frozen=True)
class Picker:
    """Charts on one horizontal axis, whose data is chosen from menus. A menu of one entry is hidden."""

    menus: Mapping[str, Sequence[str]]
    charts: Sequence[Chart]
    views: Mapping[tuple[int, ...], View]  # by the index chosen in each menu; none may be missing


Block = str | Table | Grid | Facts | Bars | Chart | Picker  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


class Tile(NamedTuple):
    """A headline figure."""

    label: str
    value: str
    note: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Page:
    title: str
    verdict: str
    sections: Sequence[Section]
    tiles: Sequence[Tile] = ()
    notes: Sequence[str] = ()  # what to know before trusting the verdict
    tone: Tone = ""
    subtitle: str = ""
    answer: str = ""  # what to do or to expect, said beneath the verdict
