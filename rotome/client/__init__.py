"""The Python client of the HTTP API."""

from rotome.client.client import Client
from rotome.client.job import Job
from rotome.client.results import Report, Rows

__all__ = ["Client", "Job", "Report", "Rows"]
