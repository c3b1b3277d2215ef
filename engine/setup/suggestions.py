"""The models to offer somebody who has not said what they are looking for."""

from engine.catalog.catalog import Catalog
from engine.catalog.models import ModelInfo
from engine.keys import Key
from engine.planner.candidates import offers_of, within_budget
from engine.seats import FEWEST_THINKERS, Budget

BUDGETS: tuple[Budget, ...] = ("high", "medium", "low", "free")


def suggested_models(catalog: Catalog, key: Key, limit: int) -> list[ModelInfo]:
    """The best few at each level of price, and then the best of the rest."""
    offers, today = offers_of(catalog, [key]), catalog.today()
    best = [
        candidate.info
        for budget in BUDGETS
        for candidate in within_budget(offers, budget, FEWEST_THINKERS, today)[: limit // 4]
    ]
    rest = (model for model in catalog.list_of(key).models if model.is_seatable(today))
    return list({model.id: model for model in (*best, *rest)}.values())[:limit]
