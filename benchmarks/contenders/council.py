"""Council's engine on its default settings, with its encrypted SQLite store."""

from contextlib import asynccontextmanager
from pathlib import Path

import uvloop

from benchmarks.contenders.driver import compete
from bot import collector
from bot.settings import load_settings
from engine.people import OPERATOR, Person, Place, Standing
from engine.plan import Question
from engine.seats import JUDGE, OPEN_THINKERS, Target
from engine.service import open_council
from tests.harness import OPERATOR_KEY

WORKSPACE = "slack:T1"


def environment(url, home):
    return {
        "OPENROUTER_API_KEY": OPERATOR_KEY,
        "OPENROUTER_BASE_URL": url,
        "COUNCIL_DATA_DIR": str(home),
    }


async def seat(council, thinkers, judge):
    for name, model in [*zip(OPEN_THINKERS, thinkers, strict=False), (JUDGE, judge)]:
        await council.seating.set(OPERATOR, name, Target(provider="openrouter", model=model))
    await council.seating.change(OPERATOR, "", lambda c: c.model_copy(update={"built_ins": False}))


async def standing(_groups):
    return Standing(membership="member", at_operators_home=True)


def from_a_new_member(text):
    """On the shared key, so that the default caps are checked and charged."""
    name = text.partition(":")[0]
    member = f"{WORKSPACE}:{name}"
    return Question(
        text=text,
        asker=Person(platform="slack", member=member, name=name, workspace=WORKSPACE),
        place=Place(platform="slack", workspace=WORKSPACE, channel="C1"),
        trigger=name,
    )


@asynccontextmanager
async def contender(job):
    async with open_council(load_settings(environment(job["url"], Path.cwd())).engine) as council:
        await seat(council, job["thinkers"], job["judge"])
        collector.started()  # as `council run` does

        async def ask(text, stopwatch):
            feed = await council.ask(from_a_new_member(text), standing)
            await feed.until(lambda run: run.has_ended or any(d.text for d in run.drafts))
            if any(draft.text for draft in feed.snapshot.drafts):
                stopwatch.saw_draft()
            await feed.until(lambda run: run.has_ended or bool(run.answer))
            if feed.snapshot.answer:
                stopwatch.saw_answer()
            run = await feed.ended()
            await council.settled(run.id)
            return run.answer, len(run.finished_drafts)

        yield ask


if __name__ == "__main__":
    uvloop.run(compete(contender))
