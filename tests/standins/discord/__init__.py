"""A loopback Discord, HTTP and gateway, that refuses what the real one refuses."""

from tests.standins.discord.server import DiscordStandIn

__all__ = ["DiscordStandIn"]
