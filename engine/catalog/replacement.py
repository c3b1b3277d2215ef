"""Finds the model that is most like a retired one."""

import math
from collections.abc import Iterable
from difflib import SequenceMatcher

from engine.catalog.models import ModelInfo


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
    """In rough units of "twice the price"."""
    distance = 3 * (1 - SequenceMatcher(None, retired.id, model.id).ratio())
    distance += (model.vendor != retired.vendor) + (model.quality is None) + (model.price is None)
    if model.retires:  # it would soon need replacing too
        distance += 0.5
    if retired.quality:
        distance += max(0, retired.quality - model.strength) / 10
    if model.price and model.price.output:
        # With no old price to go by, lean to the cheap.
        before = retired.price.output if retired.price and retired.price.output else 1
        doublings = math.log2(model.price.output / before)
        distance += doublings if doublings > 0 else -doublings / 4
    return distance - model.strength / 100
