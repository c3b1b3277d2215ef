"""An OpenAI-compatible server on loopback, whose behaviour is written in the model id.

Tests start it in their own process. Benchmarks run it as a program, so that every client meets
the same delays and faults: python -m tests.standins.provider [--port N] [--seed S]

A model id is a name and any number of ~key=value settings, such as `ada~ttft=2~tokens=50`.
The reply is the words ada0000 ada0001 ..., so a lost or repeated word is easy to see.

    ttft=S       seconds of silence before the first token (0; as a program, 0.05)
    think=S      seconds of reasoning before the first word (0)
    tps=N        tokens per second, 0 for no pacing (0; as a program, 200)
    tokens=N     words in the reply (40)
    status=N     answer with this HTTP error; times=N only the first N calls; retry_after=S
    stall=N      go silent for 90 s after N words
    cut=N        drop the connection after N words
    error=N      send an error object under HTTP 200 after N words
    finish=R     the finish reason (stop)
    say=FILE     reply with the text of the outside data's answers/FILE
    replay=FILE  send the bytes of the outside data's recorded/FILE, in small pieces
    mix=1        draw ttft, tps and tokens per (seed, name, Q-number in the prompt, attempt):
                 log-normal around 0.8 s, 80 tokens/s and 350 tokens; 3% of calls stall and 2%
                 answer 503. mix=calm leaves out the faults. The figures are assumptions.

A key that contains `bad` is rejected, `broke` gets 402 in chat, and `free` is free-tier.
GET /_log lists every call (key, body, start, end, words sent); DELETE /_log forgets them.
"""

from tests.standins.provider.catalogue import openrouter_model
from tests.standins.provider.scripts import STALL_SECONDS, Call, Raw, Refuse, Say, draw
from tests.standins.provider.server import ScriptedProvider

__all__ = [
    "STALL_SECONDS",
    "Call",
    "Raw",
    "Refuse",
    "Say",
    "ScriptedProvider",
    "draw",
    "openrouter_model",
]
