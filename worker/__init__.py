"""Runs jobs, in the server's own processes or under Celery."""
