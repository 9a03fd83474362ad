"""What combiners, sellers and calibrators share: forecasts that wait for outcomes, saving, and results as tables."""
