"""Finds the model that is most like a retired one."""

import math
import re
from collections.abc import Iterable

from engine.catalog.models import ModelInfo

WORDS = re.compile(r"[a-z]{2,}")
"""What names a family, without its version numbers."""


def nearest(retired: ModelInfo, models: Iterable[ModelInfo]) -> ModelInfo | None:
    """Never a paid model for a free one, nor a cloud model for a local one."""
    fitting = [
        model
        for model in models
        if model.id != retired.id
        and model.is_free == retired.is_free
        and model.is_local == retired.is_local
    ]
    return min(fitting, key=lambda model: _distance(retired, model), default=None)


def _distance(retired: ModelInfo, model: ModelInfo) -> float:
    """Small for the same family, a like price and a good rating."""
    before, after = (set(WORDS.findall(each.id.lower())) for each in (retired, model))
    distance = 3 * len(before ^ after) / max(len(before | after), 1)
    distance += (model.vendor != retired.vendor) + (model.price is None)
    distance += 1.5 * (model.quality is None) - model.strength / 30
    if model.retires:  # it would need replacing too
        distance += 0.5
    if model.price and model.price.output:
        if retired.price and retired.price.output:
            doublings = math.log2(model.price.output / retired.price.output)
            distance += 2 * doublings if doublings > 0 else -doublings / 4
        else:  # with no old price to go by, lean to the cheap
            distance += max(0, math.log2(model.price.output)) / 3
    return distance
