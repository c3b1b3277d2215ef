import inspect

from bot.commands.defaults import defaults
from engine.seats import Options
from tests.bot.terminal import QUESTION


def test_every_option_can_be_saved():
    assert Options.model_fields.keys() <= inspect.signature(defaults).parameters.keys()


async def test_saved_defaults_apply_until_they_are_reset(terminal, provider):
    await terminal.seat()
    before = (await terminal.ok("defaults")).out
    saved = ("--creative", "on", "--supercharge", "judge", "--free-router", "off")
    shown = " ".join((await terminal.ok("defaults", *saved)).out.split())
    assert all(row in shown for row in ("creative on", "supercharge judge", "free-router off"))

    await terminal.ok("ask", QUESTION)
    assert "unusual ideas" in provider.calls[0].prompt
    assert [call.model for call in provider.calls].count(provider.calls[-1].model) == 5
    assert "0 to 5" in (await terminal("defaults", "--rounds", "6")).err
    assert "takes these seats" in (await terminal("defaults", "--supercharge", "jugde")).err
    assert (await terminal.ok("defaults", "--reset")).out == before
