"""Side jobs for the categorizer, the assistant and the helper. A run can do without any of them."""

from typing import Any

from pydantic_core import from_json

from engine.council.job import Dispensable, Job
from engine.council.prompts import Prompt
from engine.council.serving import call_seat
from engine.council.session import Means, Session
from engine.events import CallChanged
from engine.plan import PlannedSeat
from engine.snapshot import Call, Purpose

TELL_OF_OTHER_RUNS = ("memory", "path")
"""These replies are not stored, or their text would outlive the runs that it came from."""


async def consult(
    session: Session, seat: PlannedSeat, purpose: Purpose, prompt: Prompt, step: int = 0
) -> Call:
    """`step` tells apart several calls for one purpose."""
    routes = [route for route in seat.routes if route.via != "boost"]
    job = Job(
        seat=seat, purpose=purpose, prompt=prompt, routes=routes, stakes=Dispensable(), round=step
    )
    try:
        return (await call_seat(session, job)).model_copy()
    finally:
        for call in session.run.calls if purpose in TELL_OF_OTHER_RUNS else ():
            if job.is_of(call) and call.text:
                call.text = ""
                session.publish(CallChanged(call))


def time_for(means: Means, seat: PlannedSeat) -> float:
    """Seconds that one side job may take. A local model may have to load first."""
    patience = means.config.patience
    return patience.lone if seat.own.is_local else patience.straggler


def said_in(call: Call) -> dict[str, Any]:
    """The JSON object in a reply, whatever is around it; empty if there is no whole one."""
    text = "" if call.failure else call.text
    try:
        said = from_json(text[text.find("{") : text.rfind("}") + 1])
    except ValueError:
        return {}
    return said if isinstance(said, dict) else {}
