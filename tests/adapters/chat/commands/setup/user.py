"""Somebody who works through private screens, one step at a time."""

import html

from tests.harness import QUESTION


def words(message):
    """The text without either platform's emphasis and escapes."""
    return html.unescape(message.text).translate(dict.fromkeys(map(ord, "\\*\u200b")))


class User:
    """Each step waits for the screen that it causes, and returns that screen's words."""

    def __init__(self, bot, name, **traits):
        self.bot, self.chat = bot, bot.chat
        self.member = bot.chat.person(name, **traits)
        self.account = self.member.account
        self.screen = None
        self.interactions = 0

    def _written(self):
        return {m: len(m.versions) for m in self.member.visible() if m.only_for and m.text}

    async def step(self, act, expected=""):
        before = self._written()
        self.interactions += 1
        await act

        def changed():
            fresh = [m for m, n in self._written().items() if n != before.get(m)]
            return next((m for m in fresh if expected in words(m)), None)

        self.screen = await self.chat.until(changed, f"a screen with {expected!r}")
        return words(self.screen)

    async def command(self, verb, text="", **options):
        return await self.step(self.member.command(verb, text, **options))

    async def click(self, label, expected=""):
        return await self.step(self.member.click(label), expected)

    async def act(self, action, choice=None):
        return await self.step(self.member.act(action, self.screen, choice=choice))

    async def open(self, label):
        self.interactions += 1
        await self.member.click(label)
        return await self.member.sees_form()

    async def submit(self, answers=None, **how):
        return await self.step(self.member.submit(answers, **how))

    async def fill(self, label, answers):
        await self.open(label)
        return await self.submit(answers)

    async def seat(self, name):
        await self.command("seats")
        return await self.click(name)

    async def ask(self, **options):
        """The model calls that one question makes."""
        calls, earlier = self.bot.provider.calls, set(self.chat.public())
        first = len(calls)
        await self.member.command("ask", QUESTION, **options)
        await self.chat.until(
            lambda: [
                m for m in self.chat.public() if m not in earlier and "Follow up" in m.buttons
            ],
            "an answer",
        )
        return calls[first:]

    async def profile(self):
        return await self.bot.council.profiles.of(self.account)

    async def seated(self):
        lineup = await self.bot.council.lineup(self.account)
        return {seat.name: seat.planned.own.model for seat in lineup.seats if seat.planned}

    def has_seen(self, text):
        return any(text in shown for m in self.chat.messages for _, shown in m.versions)
