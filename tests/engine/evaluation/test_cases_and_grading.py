import pytest

from engine.errors import CouncilError
from engine.evaluation.cases import Case, read_cases
from engine.evaluation.grading import final_answer, is_right, vote
from engine.evaluation.scores import wilson_interval

CASES = [Case("Red, or blue?", ("red",)), Case("What is 6 × 7?", ("42",))]


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"Red, or blue?",red\nWhat is 6 × 7?,42',
        "\ufeffQuestion ; Answer\r\nRed, or blue?; red \r\n;\r\nWhat is 6 × 7?;42\r\n\r\n",
        "sep=\t\nMy quiz\n\nid\tanswer\tquestion\t\n1\tred\tRed, or blue?\t\n"
        "2\t42\tWhat is 6 × 7?\n",
        '{"question": "Red, or blue?", "answer": ["red"]}\r\n\n'
        '{"Question": "What is 6 × 7?", "answer": 42}',
    ],
)
def test_files_as_people_save_them_give_the_same_cases(text):
    assert read_cases("quiz", text.encode()) == CASES


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"q,a\nWhy?,so", "needs a header"),
        (b"question,answer\n", "no questions"),
        (b"question,answer\nRed, or blue?,red", "line 2: there are more cells"),
        (b'question,answer\nA?,a\n"B?,b\nC?,c', "Check its quotes"),
        (b"question,answer\nA?,a\nB?,", "line 3: it needs both"),
        (b'[{"question": "A?", "answer": "a"}]', "line 1: each line must be one object"),
        (b'{"question": "A?", "answer": null}', "line 1"),
        ("question,answer\nCafé?,oui".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(CouncilError, match=cause):
        read_cases("quiz", data)


@pytest.mark.parametrize(
    ("reply", "known", "right"),
    [
        ("Maybe Lyon.\n**Final answer:** Paris.", "paris", True),
        ("Final answer: Lyon\nNo, wait.\nFinal answer: *The Louvre*", "Louvre", True),
        ("Final answer: $1,200.00", "1200", True),
        ("Final answer: $\\boxed{42}$", "42", True),
        ("Final answer: 42 apples", "42", True),
        ("Final answer: (B) Paris", "B", True),
        ("Final answer: A", "a", True),
        ("The final answer is $\\boxed{42}$.", "42", True),
        ("Final answer: 1234.5", "1234,5", True),
        ("Final answer: 0,125 litres", "0.125", True),
        ("Final answer: 1,125", "1.125", False),
        ("So it is\n42", "42", True),
        ("Final answer: not Paris", "Paris", False),
        ("Final answer: 420", "42", False),
        ("Final answer: -42", "42", False),
        ("Final answer: 42 million", "42", False),
        ("Final answer: 41 or 42", "41", False),
        ("Final answer: 1,5", "15", False),
        ("", "42", False),
    ],
)
def test_grading(reply, known, right):
    case = Case("?", (known,))
    assert is_right(final_answer(reply, case), case) is right


def test_a_vote_ignores_blanks_and_gives_a_tie_to_the_earlier_seat():
    assert [vote(["", "", "a"]), vote(["a", "b", "b"]), vote(["b", "a"])] == ["a", "b", "b"]


def test_the_interval_matches_published_values():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
