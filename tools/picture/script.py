"""What the scripted models say in the picture."""

import json

from engine.council.prompts import VERDICT_CLOSING, VERDICT_OPENING
from tests.standins.provider import Say

QUESTION = "Should our nightly billing export run from cron or from a job queue?"
DRAFTS = {
    "gemini-3.1-flash-lite": (
        "Use a queue. With one job per customer, a failure retries one customer and not the whole "
        "night. PostgreSQL can hold the queue, so there is nothing new to run."
    ),
    "deepseek-flash": (
        "The export is many independent tasks, which is what a queue is for. Give each job a "
        "unique key, so that overlapping runs cannot bill anyone twice."
    ),
    "gpt-oss-120b": (
        "Stay on cron, and add a lock so that runs cannot overlap. A queue is one more thing to "
        "monitor, and a stuck worker fails more quietly than a missed cron job."
    ),
}
ANSWER = """\
**Use a queue, with one job per customer.** Keep cron only to start the night's run.

- A failure then retries one customer, not the whole export.
- A unique key on `(customer_id, day)` makes overlapping runs harmless.
- The PostgreSQL that you already run can hold the queue, with `SKIP LOCKED`."""


def judge(answer, settings=""):
    """The judge sees the drafts in shuffled order, so its verdict has to look up their labels."""

    def reply(call):
        said = {text: call.prompt.partition(f'">\n{text}') for text in DRAFTS.values()}
        first, second, third = (before[-1] if found else "" for before, found, _ in said.values())
        claim = {
            "claim": "A queue suits the export better than cron.",
            "support": {first: "a failure retries one customer", second: "many independent tasks"},
            "dispute": {third: "one more thing to monitor"},
        }
        verdict = {
            "agreed": [first, second],
            "used": [first, second],
            "dissent": f"Draft {third} would stay on cron, and add a lock.",
            "claims": [claim],
        }
        return Say(f"{answer}\n{VERDICT_OPENING}{json.dumps(verdict)}{VERDICT_CLOSING}", settings)

    return reply
