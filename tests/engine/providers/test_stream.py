import json
from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.providers import stream
from engine.providers.stream import ReplyParser

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
DONE = b"data: [DONE]\n\n"
cuts = st.lists(st.integers(0, 10_000), max_size=30)


def event(payload):
    return f"data: {json.dumps(payload, ensure_ascii=False)}\n\n".encode()


def delta(finish=None, **fields):
    return event({"choices": [{"delta": fields, "finish_reason": finish}]})


def cut(whole, points):
    edges = sorted({0, len(whole), *(point % (len(whole) + 1) for point in points)})
    return [whole[start:end] for start, end in pairwise(edges)]


def parse(*chunks, progress=None):
    progress = [] if progress is None else progress
    parser = ReplyParser(progress.append)
    for chunk in chunks:
        parser.feed(chunk)
    reply = parser.finish()
    assert "".join(progress) == reply.text
    return reply


def said(*pieces):
    return parse(*(delta(content=piece) for piece in pieces), DONE)


awkward = st.sampled_from(["\u2028", "\x85", "\n\ndata: [DONE]", "<think>", "</think>", "😀", "\r"])
texts = st.lists(st.text(max_size=8) | awkward, max_size=10).map("".join)


@seeded
@given(texts, cuts, cuts, st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_text_arrives_whole_however_it_is_split(text, tokens, packets, newline):
    text = f"  x{text}"
    raw = b": keep-alive\n\n".join(delta(content=piece) for piece in cut(text, tokens)) + DONE
    reply = parse(*cut(raw.replace(b"\n", newline), packets))
    assert (reply.text, reply.failure, reply.reasoned) == (text, None, False)


@seeded
@given(st.sampled_from(["think", "thought"]), texts, texts, cuts)
def test_inline_reasoning_never_shows(tag, thought, answer, tokens):
    thought = thought.replace(f"</{tag}>", "")
    reply = said(*cut(f"\n<{tag}>{thought}</{tag}>\n\nA{answer}", tokens))
    assert (reply.text, reply.reasoned) == (f"A{answer}", True)


@seeded
@given(st.integers(0, 10_000))
def test_a_stream_cut_anywhere_before_its_end_is_a_failure(point):
    raw = delta(content="Hé") + delta(content="llo") + delta("stop").rstrip()
    reply = parse(raw[: point % len(raw)])
    assert reply.failure.kind == "mid_stream"
    assert "Héllo".startswith(reply.text)


FIELDS = "choices delta content error usage cost message finish_reason annotations url_citation"
MORE_FIELDS = "url type text prompt_tokens completion_tokens metadata raw headers code model"
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "text", "x"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(f"{FIELDS} {MORE_FIELDS}".split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@seeded
@given(anything, st.binary(max_size=20))
def test_nonsense_gives_text_or_a_failure_and_never_an_exception(value, junk):
    shapes = [value, {"error": value}, {"usage": value}, {"choices": [value]}]
    shapes += [{"choices": [{"delta": {name: value}}]} for name in ("content", "annotations")]
    for shape in shapes:
        reply = parse(event(shape), junk)
        assert reply.text or reply.failure


@pytest.mark.parametrize("text", ["<", "<thi", "<table>", "<thinker>", "Use `<think>` tags."])
def test_what_only_resembles_reasoning_is_text(text):
    assert said(*text).text == text


def test_reasoning_that_never_closes_is_an_empty_reply():
    assert said("<think>", "on and on").failure.kind == "empty"


def test_reasoning_is_progress_and_keep_alives_are_silence():
    progress = []
    quiet = b": OPENROUTER PROCESSING\n\n\n" + delta(role="assistant", content="") + delta()
    working = delta(reasoning="a") + delta(reasoning_content="b") + delta(content="<think>c")
    parse(quiet, working, quiet, delta(content="</think>Hi"), DONE, progress=progress)
    assert progress == ["", "", "", "Hi"]


def test_typed_parts_keep_only_text():
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "1"}, {"type": "new"}]
    reply = parse(delta(content=parts), delta("stop", content="44"))
    assert (reply.text, reply.reasoned, reply.failure) == ("144", True, None)


def test_an_event_may_span_lines():
    raw = b'data: {"choices":\ndata:[{"delta": {"content": "Hi"}}]}\n\n'
    assert parse(raw, DONE).text == "Hi"


def test_an_unreadable_event_is_never_a_silent_gap():
    reply = parse(delta(content="a"), b"data: {oops\n\n", delta("stop", content="c"), DONE)
    assert (reply.text, reply.failure.kind) == ("a", "mid_stream")


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        (delta("content_filter"), "refusal"),
        (delta("error"), "mid_stream"),
        (event({"error": {"code": 429, "message": "Slow down"}}), "rate_limit"),
        (event({"error": "Model crashed"}), "mid_stream"),
    ],
)
def test_http_200_can_still_fail(ending, kind):
    assert parse(delta(content="a"), ending, DONE).failure.kind == kind


@pytest.mark.parametrize(
    ("extra", "cost"),
    [
        ({}, None),
        ({"cost": -1}, None),
        ({"cost": 0}, Decimal(0)),
        ({"cost_in_usd_ticks": 25_000_000}, Decimal("0.0025")),
        (
            {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}},
            Decimal("2.1"),
        ),
    ],
)
def test_the_last_usage_counts(extra, cost):
    usages = [{"prompt_tokens": 5, "completion_tokens": count} | extra for count in (1, 2)]
    usage = parse(*(event({"choices": [], "usage": usage}) for usage in usages), DONE).usage
    assert (usage.total_tokens, usage.cost) == (7, cost)


def test_an_endless_reply_is_ended(monkeypatch):
    assert said(*["x" * 400_000] * 9).finish_reason == "length"
    monkeypatch.setattr(stream, "LARGEST_STREAM", 1000)
    assert parse(b"data: ", *[b"x" * 100] * 20).failure.message == "The reply never ended."
