from tests.engine.store.stored import OTHER, SECRET, on_disk


async def test_an_account_pages_through_its_own_changes(store):
    for change in ("one", "two", "three"):
        await store.audit.append("slack:T1", OTHER, change)
    await store.audit.append("slack:T2", OTHER, "elsewhere")

    first = await store.audit.page("slack:T1", limit=2)
    rest = await store.audit.page("slack:T1", limit=2, before=first[-1].at)
    assert [entry.change for entry in first + rest] == ["three", "two", "one"]
    assert first[0].actor == OTHER

    await store.audit.clear("slack:T1")
    assert await store.audit.page("slack:T1", limit=2) == []
    assert len(await store.audit.page("slack:T2", limit=2)) == 1


async def test_an_entry_is_encrypted_and_never_holds_a_key(sqlite_config, sqlite_store):
    await sqlite_store.audit.append("slack:T1", OTHER, f"Labelled a key {SECRET}")
    [entry] = await sqlite_store.audit.page("slack:T1", limit=1)
    assert entry.change.startswith("Labelled a key")
    assert SECRET not in entry.change
    assert b"Labelled" not in on_disk(sqlite_config)
