"""When an ideal schedule delivers a burst of answers under a platform's rate limits.

The schedule spends requests on nothing but what must be there: every question first (on Discord
with its thread), then one message for each answer, the moment its judge ends. Requests take no
time, and no answer needs a second message.
"""

from collections import defaultdict

from tests.standins.discord import limits as discord
from tests.standins.slack import rules as slack


class Window:
    """At most so many calls in any stretch of so many seconds."""

    def __init__(self, calls, seconds):
        self._calls, self._seconds = calls, seconds
        self.taken = []

    def opens(self):
        if len(self.taken) < self._calls:
            return 0
        return sorted(self.taken)[-self._calls] + self._seconds


def send(ready, *windows):
    at = max(ready, *(window.opens() for window in windows))
    for window in windows:
        window.taken.append(at)
    return at


def on_slack(channels, judge_ends):
    posts = Window(slack.PER_MINUTE["chat.postMessage"], 60)
    streams = Window(slack.PER_MINUTE["chat.startStream"], 60)
    in_channel = defaultdict(lambda: Window(*slack.POSTS_PER_CHANNEL))
    asked = [send(0, posts, in_channel[channel]) for channel in channels]
    delivered = []
    for ready, channel in sorted(zip(map(max, asked, judge_ends), channels, strict=True)):
        as_a_post = (posts, in_channel[channel])
        must_wait = max(window.opens() for window in as_a_post) > max(ready, streams.opens())
        delivered.append(send(ready, streams) if must_wait else send(ready, *as_a_post))
    return delivered


def on_discord(channels, judge_ends):
    overall = Window(*discord.GLOBAL)
    in_channel = defaultdict(lambda: Window(*discord.PER_CHANNEL))
    asked = [send(0, overall, in_channel[channel]) for channel in channels]
    opened = [send(at, overall) for at in asked]
    return [send(ready, overall) for ready in sorted(map(max, opened, judge_ends))]
