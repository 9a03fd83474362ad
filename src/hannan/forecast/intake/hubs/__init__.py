"""Forecast hubs in the hubverse format: their folders, configuration, outcomes and submissions."""
