"""What clients send and get, and the limits on it."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from hannan.forecast.setup import LARGEST_VALUE
from hannan.forecast.slots import MOST_HORIZONS
from hannan.pricing.terms import LARGEST as LARGEST_PRICE

MOST_BODY_BYTES = 2**20
MOST_LEARNERS = 1000
MOST_EXPERTS = 1000
MOST_OPEN_TICKETS = 100_000
MOST_OUTCOMES = 10_000
_DAY = 86_400

NAME = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,99}$"
Ticket = Annotated[str, Field(pattern=NAME)]
_Label = Annotated[str, Field(min_length=1, max_length=200)]
_Number = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_Price = Annotated[float, Field(ge=0, le=LARGEST_PRICE)]
_WHOLE = BeforeValidator(lambda n: int(n) if type(n) is float and n.is_integer() else n)  # in JSON, 2.0 is 2
_Seed = Annotated[int, Field(ge=0, le=2**53), _WHOLE]


class Refusal(Exception):
    """A request that changed nothing, because of the field at `place`."""

    def __init__(self, status: int, place: tuple[str | int, ...], message: str) -> None:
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
    shared: bool = False
    min: _Number | None = None
    max: _Number | None = None
    interval: list[Annotated[float, Field(gt=0, lt=1)]] = Field([], max_length=10)


class SellerSettings(Settings):
    prices: Annotated[list[_Price], Field(min_length=1, max_length=1000)] | _Label = Field(examples=["5:50:2.5"])
    cost: _Price = 0.0
    feedback: Literal["sales", "bids"] = "sales"
    rule: _Label = "auto"
    seed: _Seed | None = None


class CalibratorSettings(Settings):
    hedge: bool = False
    seed: _Seed | None = None


class Question(_Sent):
    ticket: Ticket | None = Field(None, description="Choose it yourself, and a retry gets the first answer again.")


class Forecasts(Question):
    forecasts: dict[_Label, _Number | None] = Field(min_length=1, max_length=MOST_EXPERTS)
    series: _Label | None = None
    horizon: Annotated[int, Field(ge=1, le=MOST_HORIZONS), _WHOLE] = 1


class Probability(Question):
    probability: float = Field(ge=0, le=1)


class Outcome(_Sent):
    ticket: Ticket
    outcome: bool | _Number | None = Field(description="Null closes the ticket, and teaches nothing.")


class Combined(BaseModel):
    ticket: str
    forecast: float | None
    intervals: dict[str, list[float | None]]


class Offered(BaseModel):
    ticket: str
    price: float
    probability: float


class Calibrated(BaseModel):
    ticket: str
    probability: float


class Settled(BaseModel):
    settled: int
    repeated: int = Field(description="Outcomes that had been posted before, and so changed nothing.")


class Status(BaseModel):
    name: str
    settings: dict[str, object]
    issued: int
    open: int
    expired: int
