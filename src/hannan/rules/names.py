"""Rules by the names that users type."""

from typing import Any

from hannan.errors import InputError
from hannan.rules.ada_hedge import AdaHedge
from hannan.rules.aggregating import Aggregating
from hannan.rules.base import Rule
from hannan.rules.boa import BOA
from hannan.rules.fixed_share import FixedShare
from hannan.rules.hedge import Hedge
from hannan.rules.leader import FollowTheLeader
from hannan.rules.likelihood import Likelihood
from hannan.rules.ml_ewa import MLEwa
from hannan.rules.ml_poly import MLPoly
from hannan.rules.polynomial_weights import PolynomialWeights
from hannan.rules.potential import PolynomialPotential, RegretMatching
from hannan.rules.profit_loss import ProfitLoss

RULES: dict[str, Rule] = {
    "mlpol": MLPoly(),
    "boa": BOA(),
    "mlewa": MLEwa(),
    "likelihood": Likelihood(),
    "adahedge": AdaHedge(),
    "hedge": Hedge(),
    "fixed-share": FixedShare(),
    "profit-loss": ProfitLoss(),
    "polynomial-weights": PolynomialWeights(span=0.0),
    "regret-matching": RegretMatching(),
    "potential": PolynomialPotential(q=4.0),
    "ftl": FollowTheLeader(),
    "aggregating": Aggregating(),
}
_ALIASES = {"mlpoly": "mlpol", "ewa": "hedge", "followtheleader": "ftl", "aa": "aggregating"}


def parse_rule(rule: str | Rule) -> Rule:
    """The rule of this name, such as "boa" or "hedge:eta=0.1,discount=0.99". A rule is returned as it is.

    Parameters
    ----------
    rule
        A name, with any parameters after a colon.

    Examples
    --------
    >>> from hannan import rules
    >>> rules.parse_rule("hedge:eta=0.1").eta
    0.1
    """
    if not isinstance(rule, str):
        return rule
    typed, _, settings = rule.lower().replace(" ", "").partition(":")
    spellings = {name.replace("-", ""): name for name in RULES} | _ALIASES
    if (name := spellings.get(typed.replace("-", "").replace("_", ""))) is None:
        raise InputError(f"There is no rule {rule!r}. Choose from auto, {', '.join(RULES)}.")
    blank: Any = RULES[name]
    known = list(_parameters(blank))
    for position, setting in enumerate(filter(None, settings.split(","))):
        key, _, value = setting.rpartition("=")
        try:
            blank = blank._replace(**{known[known.index(key) if key else position]: float(value)})
        except (ValueError, IndexError):
            raise InputError(f"Cannot read {setting!r}: {name} takes numbers for {', '.join(known)}.") from None
    return blank  # type: ignore[no-any-return]


def rule_name(rule: Rule) -> str:
    """The shortest text that `parse_rule` reads as `rule`, ignoring any prior. For a user's rule, its class name.

    Parameters
    ----------
    rule
        Any rule.

    Examples
    --------
    >>> from hannan import rules
    >>> rules.rule_name(rules.Hedge(eta=0.1))
    'hedge:eta=0.1'
    """
    spellings = []
    for name, blank in RULES.items():
        if type(blank) is type(rule):
            changed = (f"{key}={value}" for key, value in _parameters(rule).items() if value != getattr(blank, key))
            spellings.append(f"{name}:{','.join(changed)}".rstrip(":"))
    return min(spellings, key=lambda spelling: (spelling.count("="), len(spelling)), default=type(rule).__name__)


def _parameters(rule: Any) -> dict[str, float]:
    return {key: float(value) for key, value in rule._asdict().items() if isinstance(value, int | float)}
