"""A run as one HTML page that runs no script and loads nothing."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from engine import wording
from engine.conversation import title_of
from engine.export import facts
from engine.markdown import WEB_ADDRESS
from engine.snapshot import Call, Snapshot

if TYPE_CHECKING:
    from jinja2 import Template


@dataclass(frozen=True)
class Bar:
    """A call on the timeline, in percent of the run's length."""

    call: Call
    start: float
    waiting: float
    writing: float


def as_html(run: Snapshot) -> str:
    length, bars = _timeline(run)
    return _template().render(run=run, title=title_of(run), length=length, bars=bars)


def _timeline(run: Snapshot) -> tuple[float, list[Bar]]:
    calls = [call for call in run.calls if call.sent and not call.inherited]
    moments = (call.ended_at or call.first_word_at or call.started_at for call in calls)
    finish = max([run.ended_at or run.created_at, *moments])
    length = max(finish - run.created_at, 0.1)

    def percent(moment: float) -> float:
        return round(max(moment - run.created_at, 0) / length * 100, 2)

    bars = []
    for call in calls:
        start, end = percent(call.started_at), percent(call.ended_at or finish)
        first_word = percent(call.first_word_at) if call.first_word_at else end
        bars.append(Bar(call, start, first_word - start, end - first_word))
    return length, bars


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markdown_it import MarkdownIt

    class Renderer(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # noqa: N802
            return bool(WEB_ADDRESS.match(url))

    # With raw HTML and images off, the template can trust what this renders.
    renderer = Renderer("js-default", {"html": False, "breaks": True}).disable("image")
    environment = Environment(
        loader=PackageLoader("engine.export", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["markdown"] = renderer.render
    environment.tests["web_address"] = renderer.validateLink
    return environment.get_template("run.html", globals={"wording": wording, "facts": facts})
