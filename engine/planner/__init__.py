"""Smart setup: chooses a council from the models that a payer can fund."""

from engine.planner.advice import Advice, AdviceOptions, Pick, advice_options, check_advice
from engine.planner.planning import default_council, propose, ready_dials
from engine.planner.proposal import Proposal, ProposedSeat

__all__ = [
    "Advice",
    "AdviceOptions",
    "Pick",
    "Proposal",
    "ProposedSeat",
    "advice_options",
    "check_advice",
    "default_council",
    "propose",
    "ready_dials",
]
