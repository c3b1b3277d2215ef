"""Fixtures that give a test an empty database. `.ci/postgres` starts a server for them."""

import os
import secrets
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url


@contextmanager
def new_database():
    server = os.environ.get("COUNCIL_TEST_POSTGRES_URL")
    if not server:
        pytest.skip("COUNCIL_TEST_POSTGRES_URL is not set; `. .ci/postgres` sets it")

    import psycopg

    name = f"council_test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url():
    with new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """A value for `EngineConfig.database_url`: None is SQLite, in the data folder."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None
