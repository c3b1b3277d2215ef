import pytest

from engine.council import memory
from engine.people import Place
from engine.store import erasure
from tests.samples import sample_run
from tests.standins.provider import Say

HERE = Place(platform="terminal", channel="billing")
EARLIER = "Should billing retries go through a queue or through cron?"
RELATED = "How do we monitor the billing retry queue?"


@pytest.fixture(autouse=True)
async def _seated(engine, provider):
    await engine.seat("ada", "bob")
    await engine.set_seat("assistant", "asa")
    provider.script("asa", Say('{"relevant": [1, "1", 99, null]}'))


async def stored(engine, text=EARLIER, answer="Use SQS with backoff.", place=HERE):
    run = sample_run(text=text, answer=answer, place=place)
    queued = {"phase": "queued", "status": None, "ended_at": None, "calls": []}
    await engine.council.runs.open(run.model_copy(update=queued), "test")
    await engine.council.runs.save(run, "test", [])
    return run


async def ask_with_time_to_recall(engine, text=RELATED, **fields):
    """The drafts take as long as memory does."""
    recall = memory._recall

    async def then_release(*arguments):
        try:
            return await recall(*arguments)
        finally:
            engine.provider.release("ada")

    engine.provider.hold("ada")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_recall", then_release)
        return await engine.ask(text, **{"place": HERE} | fields)


async def test_a_close_answer_reaches_the_judge_alone(engine):
    earlier = await stored(engine, answer="Use SQS. " + "Because. " * 200 + "THE END")
    await stored(engine, "What is a good lunch near the office?", "Noodles.")

    run = await ask_with_time_to_recall(engine)

    assert [(one.run_id, one.title) for one in run.recalled] == [(earlier.id, EARLIER)]
    assert "THE END" in engine.calls_to("judy")[0].prompt
    assert "Noodles" not in engine.calls_to("asa")[0].prompt
    assert not any("SQS" in engine.calls_to(name)[0].prompt for name in ("ada", "bob"))
    assert run.latest_call("assistant").cost > 0


async def test_no_more_than_seven_are_recalled(engine, provider):
    for reason in ("cost", "speed", "safety", "audits", "staff", "scale", "law", "taste"):
        await stored(engine, f"Thinking of {reason}: {EARLIER}")
    provider.script("asa", Say('{"relevant": [1, 2, 3, 4, 5, 6, 7, 8]}'))

    assert len((await ask_with_time_to_recall(engine)).recalled) == 7


@pytest.mark.parametrize(
    ("earlier", "question"),
    [
        (EARLIER, "What is a good lunch near the office?"),
        (EARLIER, EARLIER),
        ("Q-1: should billing use a queue or cron?", "Q-2: should billing use a queue or cron?"),
        (
            "List the pros and cons of Redis for a small backend team.",
            "List the pros and cons of Kafka for a small backend team.",
        ),
    ],
)
async def test_unrelated_repeated_and_templated_questions_cost_nothing(
    engine, provider, earlier, question
):
    await stored(engine, earlier)

    await ask_with_time_to_recall(engine, question)

    assert len(provider.calls) == 3


async def test_nothing_is_recalled_across_audiences(engine, provider):
    await stored(engine, place=HERE.model_copy(update={"channel": "other"}))
    await stored(engine, place=HERE.model_copy(update={"thread": "1", "is_private_thread": True}))

    await ask_with_time_to_recall(engine)

    assert len(provider.calls) == 3


async def test_new_answers_are_found_and_erased_ones_are_gone_from_everywhere(engine, provider):
    await ask_with_time_to_recall(engine, "What is a good lunch near the office?")
    earlier = await stored(engine)
    provider.script("asa", Say('{"relevant": [1]} as it says Use SQS'))
    run = await ask_with_time_to_recall(engine)
    assert run.recalled

    await engine.council.store.erasure.erase(erasure.of_run(earlier.id))

    kept = (await engine.council.runs.load(run.id)).model_dump_json()
    assert "SQS" not in kept and EARLIER not in kept
    await ask_with_time_to_recall(engine, "Is cron enough for retries, going through the night?")
    assert len(engine.calls_to("asa")) == 1


async def test_a_late_assistant_is_dropped_and_the_judge_does_not_wait(engine, provider):
    await stored(engine)
    provider.hold("asa")
    provider.hold("ada")
    feed = await engine.begin(RELATED, place=HERE)
    await provider.until(lambda: engine.calls_to("asa"))
    provider.release("ada")

    run = await engine.end(feed)

    assert (run.status, run.recalled) == ("answered", ())
    assert run.latest_call("assistant").state == "dropped"
    await provider.until(lambda: not provider.open_calls)


async def test_it_backs_off_while_it_finds_nothing_even_across_restarts(engine, provider):
    await stored(engine)
    provider.script("asa", Say('{"relevant": []}'), Say("no idea"), "status=400", Say("{}"))
    tries = []
    for number in range(7):
        run = await ask_with_time_to_recall(engine)
        tries.append(int(bool(run.latest_call("assistant"))))
        assert run.status == "answered"
        if number == 2:
            await engine.start()

    assert tries == [1, 1, 1, 0, 0, 1, 0]


async def test_switching_it_off_deletes_nothing(engine, provider):
    await stored(engine)
    await engine.ask(RELATED, place=HERE, options={"memory": False})
    assert len(provider.calls) == 3

    assert (await ask_with_time_to_recall(engine)).recalled
