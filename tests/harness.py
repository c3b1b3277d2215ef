"""A council, or a whole bot, on loopback stand-ins."""

import itertools
from contextlib import AsyncExitStack

from bot.app import running
from bot.settings import load_settings
from engine.people import OPERATOR, OPERATOR_STANDING, THE_OPERATOR, THE_TERMINAL
from engine.plan import Question
from engine.seats import JUDGE, OPEN_THINKERS, Options, Target
from engine.service import open_council

QUESTION = "Should we use a queue or cron?"
OPERATOR_KEY = "sk-or-v1-" + "0" * 60 + "oper"
MEMBER_KEY = "sk-or-v1-" + "1" * 60 + "mine"
WORKSPACE_KEY = "sk-or-v1-" + "2" * 60 + "team"
_triggers = itertools.count()


class Harness:
    """`env` may be changed before `start`. Starting again is a restart on the same data."""

    def __init__(self, provider, data_dir, chat=None):
        self.provider, self.chat = provider, chat
        self.env = {
            **provider.env,
            **(chat.env if chat else {}),
            "OPENROUTER_API_KEY": OPERATOR_KEY,
            "COUNCIL_DATA_DIR": str(data_dir),
            "COUNCIL_HEALTH_PORT": "0",
            "COUNCIL_GRACE_SECONDS": "0",
            "COUNCIL_RETRY_SECONDS": "0.01",
        }
        self._stack = AsyncExitStack()

    async def start(self, **env):
        await self.close()
        self.env |= env
        self.settings = load_settings({name: value for name, value in self.env.items() if value})
        if self.chat:
            self.app = await self._stack.enter_async_context(running(self.settings))
            self.council = self.app.council
            await self.chat.connected()
        else:
            self.council = await self._stack.enter_async_context(open_council(self.settings.engine))
        return self

    async def close(self):
        await self._stack.aclose()

    async def seat(self, *thinkers, judge="judy", account=OPERATOR, provider="openrouter", **more):
        """Seat these models as thinker1 and on, and the judge. By default: ada, bob and cy."""
        seats = dict(zip(OPEN_THINKERS, thinkers or ("ada", "bob", "cy"), strict=False))
        for seat, model in (seats | {JUDGE: judge}).items():
            await self.set_seat(seat, model, account=account, provider=provider, **more)
        await self.council.seating.change(
            account, more.get("council", ""), lambda c: c.model_copy(update={"built_ins": False})
        )

    async def set_seat(self, seat, model, *, account=OPERATOR, provider="openrouter", **fields):
        target = Target(provider=provider, model=model)
        await self.council.seating.set(account, seat, target, **fields)

    async def begin(self, text=QUESTION, *, standing=OPERATOR_STANDING, options=None, **fields):
        """Ask the engine itself, by default as the operator, and return the run's feed."""

        async def check(_groups):
            return standing

        defaults = {"asker": THE_OPERATOR, "place": THE_TERMINAL, "trigger": f"t{next(_triggers)}"}
        question = Question(text=text, options=Options(**options or {}), **defaults | fields)
        return await self.council.ask(question, check)

    async def end(self, feed):
        await feed.ended()
        await self.council.settled(feed.snapshot.id)
        return feed.snapshot

    async def ask(self, *arguments, **keywords):
        return await self.end(await self.begin(*arguments, **keywords))

    def calls_to(self, model):
        return [call for call in self.provider.calls if call.model.partition("~")[0] == model]
