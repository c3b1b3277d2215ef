"""Reads everything in a release's database through the store, as plain data."""

import importlib
import pkgutil

from pydantic import SecretStr
from pydantic_core import to_jsonable_python
from sqlalchemy import select

import adapters
import engine
from adapters.chat.live.state import ReplyState
from engine.config import EngineConfig
from engine.store import schema
from engine.values import SEALING, Record

MASTER_KEY = "not-a-secret-it-opens-only-test-data"
FOR_EVER = float("inf")


def config_for(folder):
    return EngineConfig(data_dir=folder, secret_key=SecretStr(MASTER_KEY))


def record_kinds():
    for package in (adapters, engine):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    models = Record.__subclasses__()
    return {model.kind: model for model in models if not model.__module__.startswith("tests")}


async def contents(store):
    kinds, rows = record_kinds(), store.database.rows
    stored = await rows(select(schema.records))
    runs = await rows(select(schema.runs))
    audited = {row.account for row in await rows(select(schema.audit))}
    report = await store.usage.report()
    everything = {
        "records": {
            f"{row.kind}/{row.account}/{row.id}": {
                "id": (
                    record := await store.records.get(row.account, kinds[row.kind], row.id)
                ).record_id,
                "body": record,
            }
            for row in stored
        },
        "runs": {row.id: await _run(store, row) for row in runs},
        "ledgers": await store.runs.used([row.id for row in await rows(select(schema.ledgers))]),
        "audit": {account: await store.audit.page(account, limit=100) for account in audited},
        "usage": {
            facet: {str(name): totals._asdict() for name, totals in sums.items()}
            for facet, sums in vars(report).items()
            if facet != "total"
        },
        "ratings": [tuple(row) for row in await rows(select(schema.ratings))],
    }
    return to_jsonable_python(everything, context=SEALING)


async def _run(store, row):
    listed = await store.search.of_member(row.member, limit=100)
    return {
        "facts": {name: getattr(row, name) for name in ("trigger", "status", "delivered")},
        "snapshot": await store.runs.load(row.id),
        "reply": row.reply and ReplyState.model_validate(row.reply),
        "digest": next((found.digest for found in listed.found if found.run_id == row.id), None),
        "conversation": await store.runs.history(row.conversation, FOR_EVER, 100),
    }
