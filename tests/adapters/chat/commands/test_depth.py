"""Options, More, Provenance, the solution path and history, on both platforms."""

import json

import pytest

from engine.people import OPERATOR
from engine.seats import Options
from tests.harness import QUESTION
from tests.standins.provider import Say

VERDICT = {
    "agreed": ["A", "B"],
    "dissent": "Whether cron is enough.",
    "claims": [{"claim": "Queues retry @everyone", "support": {"A": "retries", "B": "retries"}}],
}
CRITIQUE = Say(
    "<council-critique>Too vague.</council-critique><council-revision>Revised</council-revision>"
)
PATH = Say('{"goal": "Ship it", "decisions": ["Use SQS"], "open_questions": ["Which region"]}')


@pytest.fixture
async def ana(bot):
    await bot.seat("ada", "bob")
    bot.ended = []
    bot.council.observers.append(bot.ended.append)
    return bot.chat.person("ana")


async def answered(bot, member, text, *after):
    """Script the judge, do what asks, and wait until that answer is shown and stored."""
    bot.provider.script("judy", Say(text))
    for act in after:
        await act
    answer = await member.sees(text.partition("[")[0], button="Follow up", private=False)
    await bot.council.settled(answer.buttons["More"].partition("|")[2])
    return answer


async def asked(bot, member, text="Use a queue.", question=QUESTION, **options):
    return await answered(bot, member, text, member.command("ask", question, **options))


async def menu_of(member, answer):
    await member.click("More", answer)
    return await member.sees(button="Export JSON", private=True)


async def test_provenance_is_posted_once_with_checked_quotes_and_every_call(bot, ana):
    bot.provider.script("ada", Say("It retries.", sources=[("https://example.com/q", "Queues")]))
    reply = f"Use a queue.[VERDICT-JSON]{json.dumps(VERDICT)}[/VERDICT-JSON]"
    answer = await asked(bot, ana, reply, web_search=True, supercharge="thinker2")
    assert "2 of 2 thinkers agreed" in answer.text and "https://example.com/q" in answer.text

    ben = bot.chat.person("ben")
    await ben.click("Provenance", answer)
    trail = await ben.sees("judge answer", private=False)
    await ana.click("Provenance", answer)
    await ana.sees("already posted", private=True)

    assert trail.thread == answer.thread
    assert [m for m in bot.chat.public() if "judge answer" in m.text] == [trail]
    wanted = ("thinker1 supports: “retries”", "thinker2 supports", "no quote found", "attempt 4")
    assert [part for part in (*wanted, "operator's key") if part not in trail.text] == []
    await ben.click("Drafts and critiques", trail)
    await ben.click("thinker2 draft, attempt 3")
    await ben.sees("bob0039", private=True)


async def test_go_deeper_quotes_first_and_reuses_the_drafts_once(bot, ana):
    answer = await asked(bot, ana)
    bot.provider.script("ada", CRITIQUE)
    await ana.click("Go deeper", await menu_of(ana, answer))
    offer = await ana.sees("3 calls, cost", button="5 rounds")
    assert len(bot.provider.calls) == 3

    clicks = [ana.click(label, offer) for label in ("1 round", "1 round", "2 rounds")]
    deeper = await answered(bot, ana, "Still a queue.", *clicks)

    await ana.sees("asked for already", private=True)
    assert deeper.thread == answer.thread and len(bot.provider.calls) == 6
    assert "Use a queue." not in bot.provider.calls[-1].prompt
    await ana.click("More", deeper)
    await ana.click("Drafts and critiques", await ana.sees(bot.ended[1].id, private=True))
    await ana.click("thinker1 critique, round 1")
    assert "Revised" in (await ana.sees("Too vague.", private=True)).text


async def test_the_largest_run_fits_its_screens(bot, ana):
    await bot.seat("ada", "bob", "cy", "di", "ed")
    answer = await asked(bot, ana, supercharge="thinkers,judge", rounds=1)

    await ana.click("Provenance", answer)
    await ana.click("Drafts and critiques", await ana.sees(button="Drafts and critiques"))
    await ana.click("Next", await ana.sees("1 to 25 of 34"))
    await ana.click("judge answer, attempt 4")

    await ana.sees("Use a queue.", private=True)


async def test_every_export_arrives_privately(bot, ana):
    menu = await menu_of(ana, await asked(bot, ana))
    assert "Retry" not in menu.buttons and {"👍", "Delete"} <= menu.buttons.keys()

    for name in ("Markdown", "JSON", "HTML"):
        await ana.click(f"Export {name}", menu)

    def files():
        found = {n: c for m in ana.visible() if m.only_for for n, c in m.files.items()}
        return len(found) == 3 and found

    exported = await bot.chat.until(files)
    assert {name.rpartition(".")[2] for name in exported} == {"md", "json", "html"}
    assert all(b"Use a queue." in content for content in exported.values())


async def test_the_form_shows_saved_defaults_and_reaches_every_option(bot, ana):
    saved = {"options": Options(rounds=2, creative=True)}
    await bot.council.seating.change(OPERATOR, "", lambda c: c.model_copy(update=saved))
    await ana.command("ask")
    assert "Extra cost: " in str((await ana.sees_form("Ask")).raw)
    await answered(bot, ana, "As saved.", ana.submit({"Question": QUESTION}))

    await ana.command("ask")
    chosen = {
        "Question": "What does the file say?",
        "Critique rounds": "None",
        "Options": ["Search the web, through OpenRouter", "Pick angles that suit the question"],
        "Supercharge": ["Supercharge thinker2"],
        "Files": {"load.csv": "jobs;café\r\n40;1\r\n".encode("utf-8-sig")},
    }
    await answered(bot, ana, "As chosen.", ana.submit(chosen))

    first, second = bot.ended
    assert first.question.options == Options()
    assert first.plan.options == Options(rounds=2, creative=True, memory=True, solution_path=True)
    off = dict.fromkeys(("creative", "memory", "solution_path"), False)
    on = {"web_search": True, "categorize": True, "supercharge": ("thinker2",)}
    assert second.plan.options == Options(rounds=0, **off, **on)
    assert "jobs;café" in bot.calls_to("ada")[-1].prompt


async def test_a_named_council_from_the_form_stays_with_its_asker(bot, ana):
    await bot.seat("dee", "eve", council="deep")
    await ana.command("ask")
    form = {"Question": QUESTION, "Council": "deep", "Options": ["Supercharge the judge"]}
    answer = await answered(bot, ana, "One.", ana.submit(form))
    ben = bot.chat.person("ben")

    await answered(bot, ben, "Two.", ben.say("Why?", thread=answer.thread, mention=True))
    await answered(
        bot, ana, "Three.", ana.click("Follow up", answer), ana.submit({"Question": "?"})
    )

    assert [run.plan.council for run in bot.ended] == ["deep", "", "deep"]
    assert [run.plan.judge.supercharge for run in bot.ended] == [True, False, False]


async def test_the_cost_of_rounds_shows_before_they_begin(bot, ana):
    bot.provider.hold("ada")
    await ana.command("ask", QUESTION, rounds=2)

    await ana.sees("Extra cost of 2 critique rounds", button="Stop")


async def test_an_unreadable_file_is_refused_by_name_before_anything_is_spent(bot, ana):
    await ana.say(QUESTION, mention=True, files={"scan.pdf": b"%PDF-1.4 broken"})

    await ana.sees("scan.pdf", private=True)
    assert bot.provider.calls == []


async def test_a_thread_is_read_and_counted(bot, ana):
    start = await ana.say("Cron lost a job again")
    await bot.chat.person("ben").say("It was the deploy", thread=start.id)

    answer = await answered(bot, ana, "Queue.", ana.say(QUESTION, thread=start.id, mention=True))

    assert "Read 2 messages" in answer.text and "It was the deploy" in bot.provider.calls[0].prompt
    await ana.say("We cannot add workers", thread=start.id)
    await ana.click("Follow up", answer)
    await answered(bot, ana, "Cron, then.", ana.submit({"Question": "And given that?"}))
    assert "We cannot add workers" in bot.provider.calls[-1].prompt


async def test_memory_shows_in_the_provenance(bot, ana):
    await bot.set_seat("assistant", "asa")
    bot.provider.script("asa", Say('{"relevant": [1]}'))
    await asked(bot, ana, "Use SQS.", "Should billing retries go through a queue")
    bot.provider.hold("ada")
    await ana.command("ask", "How do we monitor the billing retry queue?")
    stop = (await ana.sees(button="Stop")).buttons["Stop"]
    await (await bot.council.feed(stop.partition("|")[2])).until(lambda run: run.recalled)
    bot.provider.script("judy", Say("With alarms."))
    bot.provider.release("ada")

    await ana.click("Provenance", await answered(bot, ana, "With alarms."))

    trail = await ana.sees("assistant memory", private=False)
    assert "Should billing retries go through a queue" in trail.text


async def test_a_failed_solution_path_is_retried_viewed_and_cleared(bot, ana):
    await bot.set_seat("helper", "hal")
    bot.provider.script("hal", "status=400", PATH)
    answer = await asked(bot, ana)
    for number in range(2, 6):
        follow_up = ana.say("And then?", thread=answer.thread, mention=True)
        answer = await answered(bot, ana, f"Answer {number}", follow_up)
    assert "solution path was not updated" in answer.text

    await ana.click("Retry solution path", answer)
    await ana.sees("Which region", private=True)
    await ana.click("Retry solution path", answer)
    await ana.sees("no failed update", private=True)
    assert len(bot.calls_to("hal")) == 2 and "Answer 5" in bot.calls_to("hal")[1].prompt

    ben = bot.chat.person("ben")
    await ben.click("Solution path", await menu_of(ben, answer))
    await ben.click("Clear", await ben.sees("Use SQS", private=True))
    await ben.sees("Only an admin, or someone who has asked")
    await ana.click("Clear", await ana.sees("Use SQS", private=True))
    await ana.sees("solution path is empty")


async def test_history_lists_searches_pages_and_opens_only_ones_own_runs(bot, ana, monkeypatch):
    monkeypatch.setattr("adapters.chat.commands.history.RUNS_A_PAGE", 2)
    for topic in ("apples", "boats", "clocks"):
        await asked(bot, ana, f"All on {topic}", f"Explain {topic} @everyone")
    ben = bot.chat.person("ben")
    await ben.command("history")
    await ben.sees("no stored questions")

    await ana.command("history")
    newest = await ana.sees("clocks", button="Older", private=True)
    assert "boats" in newest.text and "apples" not in newest.text
    await ana.click("Older", newest)
    await ana.click("Search", await ana.sees("apples", button="Newest"))
    await ana.submit({"Words": "BOATS"})
    found = await ana.sees("with: BOATS", private=True)
    assert "clocks" not in found.text
    await ana.click("Open", found)

    await ana.sees("All on boats", button="Export HTML", private=True)


async def test_files_in_a_thread_that_were_not_read_are_mentioned(bot, ana):
    start = await ana.say("", files={"crash.log": b"Out of memory"})
    asking = ana.say(QUESTION, thread=start.id, mention=True, files={"cron.txt": b"hourly"})
    first = await answered(bot, ana, "One.", asking)
    second = await answered(bot, ana, "Two.", ana.say("Why?", thread=start.id, mention=True))

    assert "Not read: 1 file" in first.text and "Not read: 1 file" in second.text
    assert "[file: crash.log]" in bot.provider.calls[0].prompt
