"""Prices learned from bids, or from sales alone, and the best fixed price to judge them by."""

from hannan.pricing.account import Account, Replay, replay
from hannan.pricing.catalogue_account import CatalogueAccount
from hannan.pricing.demand import Demand
from hannan.pricing.myerson import Optimum, myerson

__all__ = ["Account", "CatalogueAccount", "Demand", "Optimum", "Replay", "myerson", "replay"]
