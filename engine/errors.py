"""Errors whose message is written for the person who will read it."""


class CouncilError(Exception):
    """Names a cause and the next step. Safe to show: it never holds a key."""


class Refused(CouncilError):
    """A question was turned down before anything was spent."""


class NotFunded(Refused):
    """Keys or seats are missing."""


class StoreUnavailable(CouncilError):
    def __init__(self) -> None:
        super().__init__(
            "Council cannot use its database just now: it is locked, full or down. "
            "Try again shortly, and tell the operator if it lasts."
        )


class NoSuchRun(CouncilError):
    def __init__(self) -> None:
        super().__init__(
            "There is no run with that id. A run's id ends its receipt in the terminal, and is "
            "under More in chat."
        )
