"""Fixed-window rate limits, with the headers that discord.py steers by."""

import time

GLOBAL = (50, 1.0)
PER_CHANNEL = (5, 5.0)
PER_TOKEN = (5, 2.0)


class Limited(Exception):
    def __init__(self, seconds, *, is_global=False):
        self.body = {"message": "Rate limited.", "retry_after": seconds, "global": is_global}
        scope = "global" if is_global else "user"
        self.headers = {"Retry-After": str(seconds), "X-RateLimit-Scope": scope}


class RateLimits:
    def __init__(self, time_scale):
        self._time_scale = time_scale
        self._windows = {}

    def spend(self, bucket, owner, limit):
        """Count one call and return the reply's headers, or raise Limited."""
        calls, seconds = limit
        now = time.monotonic()
        ends, used = self._windows.get((bucket, owner), (0, 0))
        if now >= ends:
            ends, used = now + seconds * self._time_scale, 0
        wait = round(ends - now + 0.0005, 3)
        if used >= calls:
            raise Limited(wait, is_global=limit is GLOBAL)
        self._windows[bucket, owner] = ends, used + 1
        return {
            "X-RateLimit-Bucket": bucket,
            "X-RateLimit-Limit": str(calls),
            "X-RateLimit-Remaining": str(calls - used - 1),
            "X-RateLimit-Reset": f"{time.time() + wait:.3f}",
            "X-RateLimit-Reset-After": str(wait),
        }
