"""Fitting, comparison, recovery and power, for any model of any paradigm."""
