"""Side jobs for the categorizer, the assistant and the helper. A run can do without any of them."""

from typing import Any

from pydantic_core import from_json

from engine.council.job import Dispensable, Job
from engine.council.prompts import Prompt
from engine.council.serving import call_seat
from engine.council.session import Means, Session
from engine.plan import PlannedSeat
from engine.snapshot import Call, Purpose


async def consult(
    session: Session, seat: PlannedSeat, purpose: Purpose, prompt: Prompt, step: int = 0
) -> Call:
    """`step` tells apart several calls for one purpose."""
    routes = [route for route in seat.routes if route.via != "boost"]
    job = Job(
        seat=seat, purpose=purpose, prompt=prompt, routes=routes, stakes=Dispensable(), round=step
    )
    return await call_seat(session, job)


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
