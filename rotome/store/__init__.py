"""SQL tables, every change of job state, and model and feature storage."""
