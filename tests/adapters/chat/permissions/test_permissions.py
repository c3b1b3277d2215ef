"""Every command, button and form, tried by everyone who might get hold of it."""

import pytest

from adapters.chat.commands import HANDLERS
from tests.adapters.chat.permissions.scene import SECRETS, Scene, any_form
from tests.adapters.chat.permissions.table import ADMIN, ASKER, GUEST, OUTSIDER, TABLE
from tests.canaries import bytes_under, debug_log, found_in
from tests.harness import MEMBER_KEY, WORKSPACE_KEY

REFUSALS = ("Only an admin", "Only the asker", "belongs to another conversation")
MISTAKES = ("error of its own", "is out of date")


@pytest.fixture(autouse=True)
def _no_jobs(monkeypatch):
    """Whatever changes in the database is then somebody's doing."""
    monkeypatch.setattr("bot.jobs.JOBS", ())


@pytest.fixture
def log(bot):
    with debug_log(bot.settings) as written:
        yield written


def test_every_handler_has_a_row():
    names = {*HANDLERS.actions, *(f"/{verb}" for verb in HANDLERS.commands)}
    assert names == {row.name for row in TABLE}


@pytest.mark.timeout(300)
async def test_nobody_changes_spends_or_sees_more_than_they_may(bot, log, monkeypatch):
    monkeypatch.setitem(HANDLERS.actions, "any_form", any_form)
    scene = Scene(bot)
    await scene.set_up()

    found, words_seen = [], set()
    for row in TABLE:
        for role in row.tried_by:
            outcome = await scene.attempt(row, role)
            words_seen |= {word for word in SECRETS if word in outcome.shown}
            found += [
                f"{row.action} by the {role}: {fault}. Shown: {outcome.shown[:150]!r}"
                for fault in faults(row, role, outcome)
            ]

    assert not found, "\n".join(found)
    assert words_seen == {word for word, readers in SECRETS.items() if readers}
    assert "run ended" in log.getvalue() and not found_in(log.getvalue(), SECRETS)
    in_the_clear = found_in(bytes_under(bot.settings.engine.data_dir), SECRETS)
    assert in_the_clear == ["colleaguemodel"]  # models are counted by name


def faults(row, role, outcome):
    is_allowed = role in row.allowed
    if any(words in outcome.shown for words in REFUSALS) == is_allowed:
        yield "was refused" if is_allowed else "was not refused"
    if not outcome.shown and "{live}" not in row.action:
        yield "got no reply"
    if seen := [word for word, who in SECRETS.items() if word in outcome.shown and role not in who]:
        yield f"saw {seen}"
    if readers := outcome.shown_to - {role, *([None] * (is_allowed and row.posts))}:
        yield f"wrote to {readers}"
    may_change = row.changes if is_allowed and role in row.changed_by else ()
    if changed := outcome.changed - {*may_change}:
        yield f"changed {changed}"
    key = {ASKER: MEMBER_KEY, GUEST: None, OUTSIDER: None}.get(role, WORKSPACE_KEY)
    if outcome.paid_with - {key if is_allowed and row.spends else None}:
        yield "spent a key that was not theirs to spend"
    # Each row must work for somebody, or its refusals would prove nothing.
    if role == next((one for one in (ASKER, ADMIN) if one in row.allowed), None):
        if any(words in outcome.shown for words in MISTAKES):
            yield "met an error"
        if (row.changes and not outcome.changed) or (row.spends and not outcome.paid_with):
            yield "had no effect"
