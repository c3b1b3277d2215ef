"""`council doctor`."""

from adapters.terminal.output import say
from bot.commands.opening import terminal_settings
from bot.main import FAILED
from engine.wording import count


async def doctor(*, slack_channel: str | None = None, discord_channel: str | None = None) -> int:
    """Check tokens, scopes, permissions, keys, seats, the database and the master key.

    Each fault comes with its fix, and makes the exit code 1.

    Args:
        slack_channel: The id of a channel in which to post a sample answer and try each feature.
        discord_channel: The same on Discord.
    """
    from bot.checkup import findings

    faults = 0
    async for finding in findings(terminal_settings(), slack_channel, discord_channel):
        line = ": ".join(filter(None, (finding.subject, finding.detail)))
        mark, style = ("–", "dim") if finding.is_skipped else ("✓", "")
        say(f"{mark if finding.ok else '✗'} {line}", style if finding.ok else "red", indent=2)
        faults += not finding.ok
    say(f"\n{count(faults, 'fault')} to fix." if faults else "\nAll is well.", "bold")
    return FAILED if faults else 0
