"""Rotation, tree growing and prediction."""
