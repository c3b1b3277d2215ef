"""Reads questions and their known answers from CSV or JSONL."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass

from engine.council.admission import check_length
from engine.council.prompts import FINAL_ANSWER
from engine.errors import CouncilError
from engine.files import text_of

MOST_CASES = 10_000
LARGEST_FILE = 50_000_000
SEPARATORS = ",;\t|"
HEADER_WITHIN = 20
"""Lines, since spreadsheets often have a title above their header."""
COLUMNS = ("question", "answer")


@dataclass(frozen=True)
class Case:
    question: str
    answers: tuple[str, ...]
    """Any of them is right."""

    @property
    def asked(self) -> str:
        return f"{self.question}\n\n{FINAL_ANSWER}"


def read_cases(name: str, data: bytes) -> list[Case]:
    text = text_of(name, data)
    is_json = text.lstrip().startswith(("{", "["))
    cases = []
    for line, question, answers in _json_rows(name, text) if is_json else _csv_rows(name, text):
        case = Case(question.strip(), tuple(filter(None, map(str.strip, answers))))
        if not case.question or not case.answers:
            raise CouncilError(f"{name}, line {line}: it needs both a question and an answer.")
        try:
            check_length(case.asked, is_follow_up=False)
        except CouncilError as error:
            raise CouncilError(f"{name}, line {line}: {error}") from None
        cases.append(case)
        if len(cases) > MOST_CASES:
            raise CouncilError(f"{name} has more than {MOST_CASES:,} questions. Split it.")
    if not cases:
        raise CouncilError(f"{name} holds no questions.")
    return cases


def _json_rows(name: str, text: str) -> Iterator[tuple[int, str, list[str]]]:
    for line, source in enumerate(text.split("\n"), 1):
        if not source.strip():
            continue
        try:
            row = json.loads(source, parse_int=str, parse_float=str)
            question, answer = ({k.strip().lower(): v for k, v in row.items()}[c] for c in COLUMNS)
        except (ValueError, KeyError, AttributeError):
            question = answer = None
        answers = answer if isinstance(answer, list) else [answer]
        if not isinstance(question, str) or not all(isinstance(a, str | bool) for a in answers):
            raise CouncilError(
                f'{name}, line {line}: each line must be one object, like {{"question": "...", '
                '"answer": "..."}.'
            )
        yield line, question, list(map(str, answers))


def _csv_rows(name: str, text: str) -> Iterator[tuple[int, str, list[str]]]:
    separator, header_line, header = _find_header(name, text)
    body = "\n".join(text.split("\n")[header_line:])
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            line, cells = header_line + reader.line_num, [cell.strip().lower() for cell in row]
            if not any(cells) or cells == header:
                continue
            if any(cells[len(header) :]):
                raise CouncilError(
                    f"{name}, line {line}: there are more cells than columns. Put quotes around "
                    f"text that holds {separator!r}."
                )
            named = dict(zip(header, row, strict=False))
            yield line, named.get("question", ""), [named.get("answer", "")]
    except csv.Error as error:
        line = header_line + reader.line_num
        raise CouncilError(f"{name}, line {line}: {error}. Check its quotes.") from None


def _find_header(name: str, text: str) -> tuple[str, int, list[str]]:
    for line, source in enumerate(text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN], 1):
        for separator in SEPARATORS:
            header = [cell.strip().strip('"').strip().lower() for cell in source.split(separator)]
            if all(header.count(column) == 1 for column in COLUMNS):
                return separator, line, header
    raise CouncilError(f"{name} needs a header with one `question` and one `answer` column.")
