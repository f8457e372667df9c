"""The service beside plain FastAPI and Celery, and under load and faults."""
