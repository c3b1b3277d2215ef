from decimal import Decimal

import pytest

from engine.errors import CouncilError
from engine.funding.rules import Caps
from engine.teams.amounts import as_typed, read_caps


@pytest.mark.parametrize(
    ("typed", "dollars"),
    [
        *(("$2", "2"), (" 2.50 ", "2.5"), ("$ 2", "2"), ("2$", "2"), ("2 USD", "2"), (".5", "0.5")),
        *(("2,50", "2.5"), ("$1,000", "1000"), ("1,000.25", "1000.25"), ("0", "0")),
        *(("", None), ("  ", None), ("None", None)),
    ],
)
def test_amounts_are_read_as_people_type_them(typed, dollars):
    assert read_caps({"daily": typed}) == {"daily": dollars and Decimal(dollars)}


@pytest.mark.parametrize(
    "typed",
    ["NaN", "inf", "-1", "$-1", "1e9", "two", "$", "€2", "0,500", "1.2.3", "1_0", "٣", "9" * 3000],
)
def test_anything_else_is_refused_by_the_fields_name(typed):
    with pytest.raises(CouncilError, match="Dollars per month takes an amount"):
        read_caps({"monthly": typed})


@pytest.mark.parametrize("typed", ["2.5", "$3", "-1"])
def test_questions_are_whole(typed):
    with pytest.raises(CouncilError, match="whole number"):
        read_caps({"daily_questions": typed})


def test_what_a_form_shows_reads_back_the_same():
    caps = Caps(per_run=Decimal("0.000001"), daily_questions=0, monthly=Decimal("1E+3"))
    assert Caps(**read_caps(as_typed(caps))) == caps
