import re

import pytest

from tests.standins.provider import Say


def answers(*, wrong_on=()):
    def reply(call):
        number = int(re.search(r"Double (\d+)", call.prompt)[1])
        return Say(f"Working.\nFinal answer: {0 if number in wrong_on else 2 * number}")

    return reply


@pytest.fixture
async def quiz(terminal, provider):
    await terminal.seat(thinker1="ada", thinker2="bo", thinker3="cy", judge="jo")
    provider.script("ada", answers())
    provider.script("bo", answers(wrong_on={1, 2}))
    provider.script("cy", answers(wrong_on={1}))
    provider.script("jo", lambda c: answers(wrong_on=() if "label=" in c.prompt else {1, 2, 3})(c))
    path = terminal.folder / "quiz.csv"
    path.write_text("question,answer\n" + "".join(f"Double {n},{2 * n}\n" for n in range(1, 5)))
    return path


async def test_each_contender_is_scored_on_its_own_answers(terminal, provider, quiz):
    scores = (await terminal.ok("eval", quiz, "--json", "--parallel", 2)).json["scores"]

    right = {score["contender"]: score["right"] for score in scores}
    thinkers = {"thinker1": 4, "thinker2": 2, "thinker3": 3}
    assert right == {"council": 4, **thinkers, "judge alone": 1, "vote": 3}
    cost = {score["contender"]: score["cost_usd"] for score in scores}
    assert cost["council"] > cost["vote"] == pytest.approx(sum(map(cost.get, thinkers)))
    assert len(provider.calls) == 4 * 5


async def test_it_stops_on_a_fault_of_the_account_and_resumes(terminal, provider, quiz):
    provider.script("ada", answers(), answers(), "status=402", answers())
    stopped = await terminal("eval", quiz)
    assert stopped.code == 1 and "out of credit" in stopped.err and "same command" in stopped.err

    before = len(provider.calls)
    resumed = await terminal.ok("eval", quiz)

    assert "2 questions to ask, 2 done before" in resumed.err and "4 of 4" in resumed.err
    assert len(provider.calls) - before == 2 * 5
    assert re.search(r"thinker1 +ada +4/4 +100% +51% to 100%", resumed.out)


async def test_other_seats_are_measured_anew(terminal, provider, quiz):
    await terminal.ok("eval", quiz)
    await terminal.ok("seats", "set", "thinker3", "openrouter", "di")

    assert "4 questions to ask" in (await terminal.ok("eval", quiz)).err


async def test_a_rate_limit_that_a_fallback_hides_does_not_count_as_wrong(terminal, provider, quiz):
    fallback = ("--fallback-provider", "openrouter", "--fallback-model", "cy")
    await terminal.ok("seats", "set", "thinker1", "openrouter", "ada", *fallback)
    provider.script("ada", "status=429~retry_after=3600")

    for _while_it_cools in range(2):
        stopped = await terminal("eval", quiz)
        assert stopped.code == 1 and "rate limit" in stopped.err


async def test_a_question_that_every_model_declines_holds_up_nothing(terminal, provider, quiz):
    for model in ("ada", "bo", "cy"):
        provider.script(
            model, lambda call: Say("") if "Double 2" in call.prompt else answers()(call)
        )

    council, *_ = (await terminal.ok("eval", quiz, "--json", "--council", "Main")).json["scores"]

    assert (council["right"], council["failed"]) == (3, 1)
