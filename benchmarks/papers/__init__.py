"""Rebuilds the result tables and figures of the two papers that Rotome's methods come from."""
