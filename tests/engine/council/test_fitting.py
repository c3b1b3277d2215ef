from hypothesis import given, settings
from hypothesis import strategies as st

from engine.conversation import Exchange
from engine.council.fitting import fit, size_of, tokens_in, within
from engine.council.prompts import Exhibit, Prompt
from engine.plan import Attachment, Route, ThreadPost
from tests.standins.provider import Say, openrouter_model

LONG = st.builds(str.__mul__, st.sampled_from(["word ", "語"]), st.integers(0, 4000))


def route(context):
    return Route(provider="custom", model="m", key_id="k", max_tokens=1000, context=context)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(LONG, max_size=4), st.integers(3000, 20_000))
def test_whatever_is_around_a_short_question_is_cut_to_fit_and_said(texts, context):
    prompt = Prompt(
        question="Why?",
        history=[
            Exchange(question="Q", answer=text, files=(Attachment(name="f", text=other),))
            for text, other in zip(texts, reversed(texts), strict=True)
        ],
        thread=[ThreadPost(author="A", text=text) for text in texts],
        files=[Attachment(name="f", text=text) for text in texts],
        drafts=[Exhibit("draft", text) for text in texts],
    )

    fitted = fit(prompt, route(context))

    assert size_of(fitted.prompt) + fitted.max_tokens <= context
    assert bool(fitted.cuts) == (size_of(fitted.prompt) < size_of(prompt))
    assert fitted.prompt.question == "Why?" and len(fitted.prompt.drafts) == len(texts)
    assert sum(map(tokens_in, within(texts, 1000))) <= 1000


def test_the_oldest_turns_go_first():
    turns = [Exchange(question=str(number), answer="word " * 600) for number in range(10)]

    fitted = fit(Prompt(question="Why?", history=turns), route(4400))

    assert [turn.question for turn in fitted.prompt.history] == ["7", "8", "9"]


def test_a_long_file_stays_the_subject_of_later_turns():
    book = Attachment(name="book.txt", text="Chapter one. " + "word " * 20_000)
    turns = [Exchange(question="Sum up", answer="A", files=(book,))]
    turns += [Exchange(question="And?", answer="B")] * 2

    fitted = fit(Prompt(question="Why?", history=turns), route(8000))

    first, *later = fitted.prompt.history
    assert first.files[0].text.startswith("Chapter one.") and len(first.files[0].text) > 18_000
    assert (later, fitted.cuts) == (turns[1:], ["the ends of files"])


async def test_a_seat_with_a_small_window_and_no_eyes_says_what_it_missed(engine, provider):
    small = openrouter_model("ada") | {"context_length": 4000}
    small["architecture"] = {"input_modalities": ["text"], "output_modalities": ["text"]}
    small.pop("top_provider", None)
    provider.models["openrouter"] = [small]
    provider.script("*", Say("Fine."))
    await engine.seat("ada", "bob")
    files = (
        Attachment(name="log.txt", text="line\n" * 9000 + "THE END"),
        Attachment(name="plot.png", image=b"png", media_type="image/png"),
    )

    run = await engine.ask(attachments=files)

    ada, bob = engine.calls_to("ada")[0], engine.calls_to("bob")[0]
    assert "THE END" not in ada.prompt and "image_url" not in str(ada.body)
    assert "THE END" in bob.prompt and "image_url" in str(bob.body)
    assert run.notes == [
        "To fit its window, thinker1 did not get the ends of files.",
        "thinker1 cannot see images, and answered from the text.",
    ]
