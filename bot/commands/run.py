"""`council run`."""

import logging
from contextlib import ExitStack

from adapters.terminal.prompts import is_interactive
from bot import collector
from bot.signals import stop_requests
from engine.errors import CouncilError

log = logging.getLogger(__name__)


async def run() -> None:
    """Start the bot on every platform whose token is set.

    With no token set, a terminal gets the guided setup first. Ctrl-C or SIGTERM lets open runs
    finish for a grace period, and leaves the rest for the next start.
    """
    from bot.env_file import find_env_file
    from bot.logs import configure_logs
    from bot.settings import load_settings

    settings = load_settings()
    if not (settings.slack or settings.discord):
        if not is_interactive():
            raise CouncilError(
                "No chat token is set. Run `council setup` in a terminal, or set DISCORD_TOKEN, "
                f"or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, in the environment or {find_env_file()}. "
                "`council ask` needs only a provider key, such as OPENROUTER_API_KEY."
            )
        from bot.commands.setup import setup

        await setup()
        settings = load_settings()
        if not (settings.slack or settings.discord):
            return
    configure_logs(settings)
    from bot.app import running

    with ExitStack() as signals:
        async with running(settings):
            collector.started()
            requested = signals.enter_context(stop_requests())
            log.info("Council is ready: try /council ask")
            await requested.wait()
            log.info("stopping; open runs get %g s to finish", settings.council_grace_seconds)
