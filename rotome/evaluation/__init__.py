"""Splits, metrics, baselines, reports and plots."""
