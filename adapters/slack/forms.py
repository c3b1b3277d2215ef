"""Forms as modals, and a submitted modal as values."""

from collections.abc import Mapping, Sequence
from typing import assert_never

from adapters.chat import ui
from adapters.chat.inbound import Values
from adapters.slack.api import Json
from adapters.slack.blocks import LONGEST_PLACEHOLDER, label, option, sections
from adapters.slack.dialect import to_mrkdwn
from adapters.slack.directory import Group
from adapters.slack.workspaces import Workspace, slack_id

LONGEST_TITLE = 24
LONGEST_HINT = 2000
LONGEST_INPUT = 3000
MOST_OPTIONS = 100
MOST_FILES = 10
CUT_SHORT = f"Slack's fields hold {LONGEST_INPUT:,} characters, so the rest is left out here."

Field = ui.TextField | ui.ChoiceField | ui.PickField | ui.FileField


def modal(form: ui.Form, metadata: str, groups: Mapping[str, Group]) -> Json:
    return {
        "type": "modal",
        "callback_id": form.action,
        "private_metadata": metadata,
        "title": label(form.title, LONGEST_TITLE),
        "submit": label(form.submit, LONGEST_TITLE),
        "close": label("Cancel"),
        "blocks": [
            *sections(to_mrkdwn(form.intro)),
            *(_input(field, groups) for field in form.fields),
        ],
    }


def submitted(view: Json, workspace: Workspace) -> tuple[Values, list[Json]]:
    """The fields' values, and the attached files."""
    values: dict[str, str | list[str]] = {
        block["block_id"]: [] for block in view["blocks"] if block["type"] == "context"
    }
    files: list[Json] = []
    for name, elements in view["state"]["values"].items():
        [(kind, state)] = elements.items()
        if kind == "files":
            files += state.get("files") or ()
            continue
        chosen = _chosen(state)
        if kind == "members":
            chosen = [workspace.member(user) for user in chosen]
        values[name] = "".join(chosen) if kind == "one" else chosen
    return values, files


def _chosen(state: Json) -> list[str]:
    filled = (value for name, value in state.items() if name.startswith(("value", "selected_")))
    value = next(filled, None) or []
    items = value if isinstance(value, list) else [value]
    return [item["value"] if isinstance(item, dict) else item for item in items]


def _input(field: Field, groups: Mapping[str, Group]) -> Json:
    element = _element(field, groups)
    if not element:  # Slack refuses a select without options
        note = label(f"{field.label}: there are none to choose from.", LONGEST_HINT)
        return {"type": "context", "block_id": field.name, "elements": [note]}
    is_cut = isinstance(field, ui.TextField) and len(field.value) > LONGEST_INPUT
    hint = f"{field.hint} {CUT_SHORT}".strip() if is_cut else field.hint
    return {
        "type": "input",
        "block_id": field.name,
        "label": label(field.label),
        "optional": not field.required,
        "element": {name: value for name, value in element.items() if value},
        **({"hint": label(hint, LONGEST_HINT)} if hint else {}),
    }


def _element(field: Field, groups: Mapping[str, Group]) -> Json | None:
    """Its action_id says how to read the value back. Empty attributes are dropped later."""
    match field:
        case ui.TextField():
            return {
                "type": "plain_text_input",
                "action_id": "one",
                "multiline": field.long,
                "initial_value": field.value[:LONGEST_INPUT],
                "placeholder": field.placeholder and label(field.placeholder, LONGEST_PLACEHOLDER),
            }
        case ui.ChoiceField(many=True):
            return _select("checkboxes", "list", field.choices, field.selected)
        case ui.ChoiceField():
            return _select("static_select", "one", field.choices, field.selected)
        case ui.PickField(of="group"):
            names = {id_: id_ for id_ in field.selected} | {i: g.name for i, g in groups.items()}
            choices = [ui.Choice(id_, name) for id_, name in names.items()]
            kind = "multi_static_select" if field.many else "static_select"
            return _select(kind, "list", choices, field.selected)
        case ui.PickField():
            return _picker(field)
        case ui.FileField():
            return {"type": "file_input", "action_id": "files", "max_files": MOST_FILES}
        case _:
            assert_never(field)


def _select(
    kind: str, action_id: str, choices: Sequence[ui.Choice], selected: Sequence[str]
) -> Json | None:
    if not choices:
        return None
    options = [option(choice) for choice in choices]
    chosen = [one for one in options if one["value"] in selected]
    element: Json = {"type": kind, "action_id": action_id}
    if kind == "static_select":
        element["initial_option"] = next(iter(chosen), None)
    else:
        element["initial_options"] = chosen
    if len(options) <= MOST_OPTIONS:
        return {**element, "options": options}
    option_groups = [
        {"label": label(f"From {start + 1}"), "options": options[start : start + MOST_OPTIONS]}
        for start in range(0, len(options), MOST_OPTIONS)
    ]
    return {**element, "option_groups": option_groups}


def _picker(field: ui.PickField) -> Json:
    noun = "user" if field.of == "member" else "conversation"
    ids = [slack_id(selected) for selected in field.selected]
    element: Json = (
        {"action_id": "members"}
        if field.of == "member"
        else {"action_id": "list", "filter": {"include": ["public", "private"]}}
    )
    if field.many:
        return {**element, "type": f"multi_{noun}s_select", f"initial_{noun}s": ids}
    return {**element, "type": f"{noun}s_select", f"initial_{noun}": next(iter(ids), None)}
