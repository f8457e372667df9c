"""The peers: a route that commits one row, and one that sends an empty task through Celery."""

import os

from celery import Celery
from fastapi import FastAPI
from sqlalchemy import Column, Integer, MetaData, Table, create_engine

url = os.environ["PLAIN_DATABASE_URL"]
engine = create_engine(url)
rows = Table("plain", MetaData(), Column("id", Integer, primary_key=True))
app = FastAPI(on_startup=[lambda: rows.create(engine, checkfirst=True)])
celery = Celery(broker=os.environ.get("ROTOME_BROKER_URL"), backend=f"db+{url}")


@celery.task(name="nothing")
def nothing() -> None:
    pass


@app.post("/row")
def commit_row() -> None:
    with engine.begin() as connection:
        connection.execute(rows.insert())


@app.post("/task", status_code=202)
def send_task() -> dict[str, str]:
    return {"id": nothing.delay().id}
