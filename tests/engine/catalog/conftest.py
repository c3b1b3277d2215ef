from tests.engine.catalog.fixtures import (
    catalog,
    clock,
    key_for,
    loaded,
    new_catalog,
    server,
    store,
)

__all__ = ["catalog", "clock", "key_for", "loaded", "new_catalog", "server", "store"]
