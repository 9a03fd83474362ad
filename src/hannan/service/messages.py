"""What clients send and get, and the limits on it."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from hannan.calibration.groups import MOST_CLASSES
from hannan.forecast.covariates import MOST_COVARIATES
from hannan.forecast.setup import LARGEST_VALUE
from hannan.forecast.slots import MOST_HORIZONS
from hannan.pricing.terms import LARGEST as LARGEST_PRICE

MOST_BODY_BYTES = 2**20
MOST_LEARNERS = 1000
MOST_EXPERTS = 1000
MOST_OPEN_TICKETS = 100_000
MOST_IN_A_BATCH = 10_000
_DAY = 86_400

NAME = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}$"
Ticket = Annotated[str, Field(pattern=NAME)]
_Label = Annotated[str, Field(min_length=1, max_length=200)]
_Number = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_Price = Annotated[float, Field(ge=0, le=LARGEST_PRICE)]
_Prices = Annotated[list[_Price], Field(min_length=1, max_length=1000)] | _Label
_WHOLE = BeforeValidator(lambda n: int(n) if type(n) is float and n.is_integer() else n)  # in JSON, 2.0 is 2
_Seed = Annotated[int, Field(ge=0, le=2**53), _WHOLE]


_Names = Annotated[list[_Label], Field(max_length=20)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Labels = _Label | dict[_Label, _Label | None] | None
Place = tuple[str | int, ...]


class Refusal(Exception):
    """A request that changed nothing, because of the field at `place`."""

    def __init__(self, status: int, place: Place, message: str) -> None:
        self.status, self.place, self.message = status, place, message


class Fault(BaseModel):
    loc: list[str | int]
    msg: str


class Refused(BaseModel):
    detail: list[Fault]


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Settings(_Sent):
    ticket_seconds: float = Field(30 * _DAY, ge=1, le=3660 * _DAY, description="How long a ticket waits to be settled.")


class CombinerSettings(Settings):
    experts: list[_Label] = Field([], max_length=MOST_EXPERTS, description="Others may join later.")
    loss: _Label = "square"
    rule: _Label = "auto"
    covariates: list[_Label] = Field([], max_length=MOST_COVARIATES, description="What comes with each forecast.")
    shared: bool = False
    min: _Number | None = None
    max: _Number | None = None
    interval: list[Annotated[float, Field(gt=0, lt=1)]] = Field([], max_length=10)
    quantiles: list[Annotated[float, Field(gt=0, lt=1)]] = Field([], max_length=25)


class SellerSettings(Settings):
    prices: _Prices = Field(examples=["5:50:2.5"], description="A list, LOW:HIGH:STEP or LOW:HIGH.")
    cost: _Price = 0.0
    feedback: Literal["sales", "bids"] = "sales"
    rule: _Label = "auto"
    by: _Names = Field([], description="The names that tell products apart. Each product gets its own price.")
    seed: _Seed | None = None


class CalibratorSettings(Settings):
    by: _Names = Field([], description="The ways in which rows are grouped. Each group is calibrated.")
    classes: list[_Label] = Field([], max_length=MOST_CLASSES, description="A classifier's classes.")
    hedge: bool = False
    seed: _Seed | None = None


class Question(_Sent):
    ticket: Ticket | None = Field(None, description="Choose it yourself, and a retry gets the first answer again.")


class Forecasts(Question):
    forecasts: dict[_Label, _Number | None] = Field(min_length=1, max_length=MOST_EXPERTS)
    series: _Label | None = None
    horizon: Annotated[int, Field(ge=1, le=MOST_HORIZONS), _WHOLE] = 1
    pool: _Label | None = Field(None, description="Only the series of one pool learn from each other.")
    covariates: dict[_Label, bool | _Number | _Label | None] | None = Field(None, description="One left out is a gap.")


class Buyer(Question):
    product: _Labels = Field(None, description="With by: the one label, or a label for each name.")
    prices: _Prices | None = Field(None, description="The product's own, if it is new. They cannot change.")
    cost: _Price | None = Field(None, description="Likewise.")


class Probability(Question):
    probability: _Share | dict[_Label, _Share] = Field(description="With classes, one for each.")
    group: _Labels = Field(None, description="With by: the one label, or a label for each name.")


class Outcome(_Sent):
    ticket: Ticket
    outcome: bool | _Number | _Label | None = Field(
        description="Text names a class. Null closes the ticket, and teaches nothing."
    )


class Combined(BaseModel):
    ticket: str
    forecast: float | None
    intervals: dict[str, list[float | None]]
    quantiles: dict[str, float | None] = Field({}, description="By level, if the combiner has any.")


class Offered(BaseModel):
    ticket: str
    price: float
    probability: float


class Calibrated(BaseModel):
    ticket: str
    probability: float | dict[str, float]


class Corrected(BaseModel):
    corrected: bool = Field(description="False if the ticket already had this outcome.")


class OpenTicket(BaseModel):
    model_config = ConfigDict(extra="allow")
    ticket: str
    issued_at: float = Field(description="In seconds since 1970. The answer's fields follow.")


class Settled(BaseModel):
    settled: int
    repeated: int = Field(description="Outcomes that had been posted before, and so changed nothing.")


class Status(BaseModel):
    name: str
    settings: dict[str, object]
    issued: int
    open: int
    expired: int
