"""A loopback Slack for the real client library. It refuses what Slack is known to refuse."""

from tests.standins.slack.server import SlackStandIn

__all__ = ["SlackStandIn"]
