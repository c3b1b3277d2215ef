"""The judge's answer; failing that a stand-in's, and failing that the best draft."""

from collections.abc import Callable, Sequence
from string import ascii_uppercase

from engine.council import prompts
from engine.council.job import Job, Stakes
from engine.council.session import Session
from engine.council.thinking import shuffled
from engine.council.turns import take_turn
from engine.council.verdict import AnswerFilter, read_verdict, split_reply
from engine.events import AnswerBegan, AnswerGrew, PhaseBegan
from engine.plan import Route
from engine.providers.advice import seat_trouble
from engine.providers.exchange import Failure
from engine.snapshot import Call, Verdict

MOST_STAND_INS = 2
MOST_SOURCES = 20


class _CanBeReplaced(Stakes):
    def __init__(self, routes: Sequence[Route]) -> None:
        self._has_company = len(routes) > 1

    def should_hurry(self, route: Route) -> bool:
        return self._has_company


async def judge(
    session: Session, drafts: Sequence[Call], asked: prompts.Prompt
) -> tuple[bool, Verdict | None]:
    """Whether the seated judge wrote the whole answer, and what it said of the drafts."""
    run, seat = session.run, session.run.plan.judge
    session.publish(PhaseBegan("judging", run.round))
    blind = shuffled(drafts, run.id, seat.name)
    sources = "\n".join(f"{source.title}: {source.url}" for source in run.sources[:MOST_SOURCES])
    prompt = prompts.for_answer(
        asked, [d.text for d in blind], sources, seat.specialty, bool(run.plan.options.creative)
    )
    worked = {draft.seat for draft in drafts if draft.via in ("own", "boost")}
    routes = [
        *(route for route in seat.routes if route.via != "stand-in"),
        *[route for route in seat.routes if route.thinker in worked][:MOST_STAND_INS],
    ]
    call = await take_turn(
        session,
        Job(
            seat=seat,
            purpose="answer",
            prompt=prompt,
            routes=routes,
            stakes=_CanBeReplaced(routes),
            listen=lambda route: _streamer(session, _warning(route.via, route.model, drafts)),
            finish=_check_reply,
        ),
    )
    if call.failure or call.via in ("fallback", "stand-in"):
        _say_why_the_judge_failed(session, call)
    if call.failure:
        _show_best_draft(session, drafts)
        return False, None
    answer, trailer = split_reply(call.text)
    _settle_on(session, answer, _warning(call.via, call.model, drafts))
    if call.cut_off:
        session.note("The answer was cut off at the model's output limit. Follow up for the rest.")
    verdict = read_verdict(trailer, dict(zip(ascii_uppercase, blind, strict=False)))
    return call.via not in ("fallback", "stand-in") and not call.cut_off, verdict


def _warning(via: str, model: str, drafts: Sequence[Call]) -> str:
    warnings = []
    if via in ("fallback", "stand-in"):
        warnings.append(f"The judge failed, so a stand-in ({model}) wrote this answer.")
    if len(drafts) == 1:
        warnings.append(f"Only {drafts[0].seat} gave a draft, so this is no consensus.")
    return " ".join(warnings)


def _streamer(session: Session, warning: str) -> Callable[[str], None]:
    """An earlier attempt's text stays up until this one has something to put in its place."""
    answer = AnswerFilter()
    has_begun = False

    def hear(piece: str) -> None:
        nonlocal has_begun
        if text := answer.feed(piece):
            if not has_begun:
                has_begun = True
                session.publish(AnswerBegan(warning=warning))
            session.feed.publish(AnswerGrew(text))

    return hear


def _check_reply(call: Call) -> None:
    answer, trailer = split_reply(call.text)
    if answer and trailer is not None:
        call.failure, call.cut_off = None, False  # whatever broke, the answer came whole before it
    elif not answer and not call.failure:
        call.failure = Failure(kind="empty")


def _settle_on(session: Session, answer: str, warning: str) -> None:
    if not session.run.answer or not answer.startswith(session.run.answer):
        session.publish(AnswerBegan(warning=warning))
    if rest := answer[len(session.run.answer) :]:
        session.publish(AnswerGrew(rest))


def _say_why_the_judge_failed(session: Session, last: Call) -> None:
    own = session.run.plan.judge.own
    calls = [c for c in session.run.calls if c.purpose == "answer" and c.via == "own" and c.failure]
    call = calls[-1] if calls else last
    troubles = session.payer.troubles
    known = troubles.cooling(own, last.started_at) or troubles.strikes_of(own)
    if failure := call.failure or (known and known.failure):
        session.note(seat_trouble("judge", failure, own.provider, own.model))


def _show_best_draft(session: Session, drafts: Sequence[Call]) -> None:
    best = max(drafts, key=lambda draft: (not draft.cut_off, len(draft.text)))
    warning = (
        f"The judge failed. This is the most complete draft, by {best.seat} ({best.model}): one "
        "model's view, not the council's."
    )
    session.publish(AnswerBegan(warning=warning))
    session.publish(AnswerGrew(best.text))
    session.note(detour="best draft shown")
