"""Daily sums, added to when a run ends, so that a usage report never reads the runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from engine.snapshot import Call, Snapshot
from engine.store.database import upsert
from engine.store.schema import COUNTERS, tallies, to_micros

EVERY = "*"
DAY = 86_400
KEY = [column.name for column in tallies.primary_key]
ZEROS = dict.fromkeys(COUNTERS, 0)

Counts = dict[str, int]


def calls_made(run: Snapshot) -> list[Call]:
    return [call for call in run.calls if call.sent and not call.inherited]


class Tally:
    """What one transaction adds."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str | int, ...], Counts] = defaultdict(ZEROS.copy)

    def count_run(self, run: Snapshot) -> None:
        made = calls_made(run)
        if not made:
            return
        waits = [run.first_word_at - run.created_at] if run.first_word_at else []
        by_model: dict[str, list[Call]] = defaultdict(list)
        for call in made:
            by_model[_model_of(call)].append(call)
        models = {
            model: _counts(calls, [*_durations(calls)]) | _draft_counts(run, model)
            for model, calls in by_model.items()
        }
        whole = _counts(made, waits) | {"unanswered": run.status == "failed"}
        if not run.is_question:
            for counts in (whole, *models.values()):
                counts |= {"questions": 0, "unanswered": 0}
        self._add(run, whole, models)

    def count_votes(self, run: Snapshot, up: int, down: int) -> None:
        """A vote goes to the models behind the answer: the judge, and the drafts that it used."""
        used = run.verdict.used if run.verdict else ()
        behind = [call for call in run.finished_drafts if call.seat in used]
        behind += [call for call in run.calls if (call.purpose, call.state) == ("answer", "done")]
        votes = {"up": up, "down": down}
        self._add(run, votes, {_model_of(call): votes for call in behind})

    def save(self, connection: Connection) -> None:
        if not self._rows:
            return
        # One order everywhere, so that locks cannot cross.
        ordered = sorted(self._rows.items())
        upsert(
            connection,
            tallies,
            [dict(zip(KEY, key, strict=True)) | row for key, row in ordered],
            "add",
        )

    def _add(self, run: Snapshot, whole: Counts, models: dict[str, Counts]) -> None:
        member, place = run.question.asker.member, run.question.place
        day, payer = int(run.created_at // DAY), run.plan.payer_kind
        facets = [
            ("day", "", whole),
            ("member", member, whole),
            ("channel", "" if place.is_direct else place.channel, whole),
            *(("model", model, counts) for model, counts in models.items()),
        ]
        scopes = [(member, place.workspace or ""), (EVERY, EVERY)]
        if place.workspace:
            scopes.append((EVERY, place.workspace))
        for scope in scopes:
            for facet, name, counts in facets:
                row = self._rows[*scope, facet, name, day, payer]
                for counter, count in counts.items():
                    row[counter] += count


def _model_of(call: Call) -> str:
    return f"{call.provider}/{call.model}"


def _durations(calls: Sequence[Call]) -> Iterator[float]:
    return (c.ended_at - c.started_at for c in calls if c.state == "done" and c.ended_at)


def _counts(calls: Sequence[Call], waits: Sequence[float]) -> Counts:
    return {
        "questions": 1,
        "calls": len(calls),
        "failures": sum(call.state == "failed" for call in calls),
        "unknown_costs": sum(call.cost is None for call in calls),
        "micros": sum(to_micros(call.cost) for call in calls if call.cost),
        "input_tokens": sum(call.usage.prompt_tokens for call in calls if call.usage),
        "output_tokens": sum(call.usage.output_tokens for call in calls if call.usage),
        "timed": len(waits),
        "milliseconds": round(sum(waits) * 1000),
    }


def _draft_counts(run: Snapshot, model: str) -> Counts:
    """A judge that did not say which drafts it used counts against none."""
    if not (run.verdict and run.verdict.used):
        return {}
    seats = [c.seat for c in run.finished_drafts if _model_of(c) == model and not c.inherited]
    return {"drafts": len(seats), "drafts_used": sum(seat in run.verdict.used for seat in seats)}
