"""What a scripted model does, and the record of each call to it."""

import random
import time
from dataclasses import dataclass, field

STALL_SECONDS = 90


@dataclass
class Say:
    """Reply with this text, five characters a token. `sources` are (url, title) pairs."""

    text: str
    settings: str = ""
    sources: tuple = ()


@dataclass
class Refuse:
    """Answer with an HTTP error. The body is JSON data, text or bytes."""

    status: int
    body: object = None
    headers: dict | None = None


@dataclass
class Raw:
    """Send these bytes under HTTP 200, in small pieces."""

    body: bytes


@dataclass
class Call:
    provider: str
    key: str
    body: dict
    headers: dict
    words: int = 0
    start: float = field(default_factory=time.time)
    end: float | None = None

    @property
    def model(self):
        return self.body["model"]

    @property
    def name(self):
        return self.model.split("~")[0].rsplit("/", 1)[-1]

    @property
    def ended(self):
        return self.end is not None

    @property
    def prompt(self):
        texts = []
        for message in self.body.get("messages", []):
            content = message["content"]
            parts = [{"text": content}] if isinstance(content, str) else content
            texts += [part["text"] for part in parts if "text" in part]
        return "\n".join(texts)


def settings_in(text):
    return dict(setting.split("=", 1) for setting in text.split("~") if "=" in setting)


def draw(seed, name, question, attempt=1, *, faults=False):
    """The ttft, tps and tokens (and stall or status) of one `mix` call, for a question "Q-7".

    Its first word comes after ttft seconds, and its last (tokens - 1) / tps later.
    """
    rng = random.Random(f"{seed}/{name}/{question}/{attempt}")
    script = {
        "ttft": 0.8 * rng.lognormvariate(0, 0.6),
        "tps": 80 * rng.lognormvariate(0, 0.35),
        "tokens": int(350 * rng.lognormvariate(0, 0.3)),
    }
    luck = rng.random() if faults else 1
    if luck < 0.03:
        script["stall"] = rng.choice([0, script["tokens"] // 2])
    elif luck < 0.05:
        script["status"] = 503
    return script
