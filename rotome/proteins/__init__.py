"""Sequence rules, profile sources, descriptors and the pair model."""
