"""An equilibrium's summary and page."""
