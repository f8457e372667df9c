"""Normalisation, gene selection and the expression model."""
