"""Turns a form into a modal, and a submitted modal into values. Nothing is kept in between."""

from collections.abc import Mapping
from typing import Any, assert_never

from adapters.chat import ui
from adapters.chat.inbound import Values
from adapters.discord.components import Json, Kind, clip, label, options, texts, walk
from adapters.discord.places import member_account, snowflake_of
from adapters.discord.screens import DIALECT

LONGEST_TITLE = LONGEST_LABEL = 45
LONGEST_HINT = 100
LONGEST_TEXT = 4_000
MOST_PICKS = 25
MOST_FILES = 10
SHORT, PARAGRAPH = 1, 2
PICKERS = {
    "channel": (Kind.CHANNEL_SELECT, "channel"),
    "group": (Kind.ROLE_SELECT, "role"),
    "member": (Kind.USER_SELECT, "user"),
}
PARENT_CHANNELS = [0, 2, 5, 13, 15]
"""Text, voice, announcement, stage and forum. Threads follow their parent's rules."""


def modal(form: ui.Form) -> Json:
    intro = texts(clip(DIALECT.prepare(form.intro), LONGEST_TEXT))
    fields = [f for f in form.fields if not isinstance(f, ui.ChoiceField) or f.choices]
    return {
        "title": label(form.title, LONGEST_TITLE),
        "custom_id": form.action,
        "components": intro + [_labelled(field) for field in fields],
    }


def _labelled(field: ui.TextField | ui.ChoiceField | ui.PickField | ui.FileField) -> Json:
    component = _input(field) | {"custom_id": field.name, "required": field.required}
    if not isinstance(field, ui.TextField):
        component["min_values"] = int(field.required)
    hint = {"description": label(field.hint, LONGEST_HINT)} if field.hint else {}
    title = label(field.label, LONGEST_LABEL)
    return {"type": Kind.LABEL, "label": title, "component": component, **hint}


def _input(field: ui.TextField | ui.ChoiceField | ui.PickField | ui.FileField) -> Json:
    match field:
        case ui.TextField():
            text: Json = {"type": Kind.TEXT_INPUT, "style": PARAGRAPH if field.long else SHORT}
            if field.value:
                text["value"] = clip(field.value, LONGEST_TEXT)
            if field.placeholder:
                text["placeholder"] = label(field.placeholder, LONGEST_HINT)
            return text
        case ui.ChoiceField(many=True):
            boxes = options(field.choices, field.selected)
            return {"type": Kind.CHECKBOXES, "options": boxes, "max_values": len(boxes)}
        case ui.ChoiceField():
            return {"type": Kind.SELECT, "options": options(field.choices, field.selected[:1])}
        case ui.PickField():
            return _picker(field)
        case ui.FileField():
            return {"type": Kind.FILE_UPLOAD, "max_values": MOST_FILES}
        case _:
            assert_never(field)


def _picker(field: ui.PickField) -> Json:
    kind, noun = PICKERS[field.of]
    most = MOST_PICKS if field.many else 1
    defaults = [{"id": snowflake_of(picked), "type": noun} for picked in field.selected[:most]]
    picker: Json = {"type": kind, "max_values": most, "default_values": defaults}
    return picker | ({"channel_types": PARENT_CHANNELS} if field.of == "channel" else {})


def submitted_values(data: Mapping[str, Any]) -> Values:
    values: dict[str, str | list[str]] = {}
    for field in walk(data["components"]):
        chosen = field.get("values") or []
        match field["type"]:
            case Kind.TEXT_INPUT:
                values[field["custom_id"]] = field.get("value") or ""
            case Kind.SELECT:
                values[field["custom_id"]] = chosen[0] if chosen else ""
            case Kind.USER_SELECT:
                values[field["custom_id"]] = [member_account(user) for user in chosen]
            case Kind.CHECKBOXES | Kind.ROLE_SELECT | Kind.CHANNEL_SELECT:
                values[field["custom_id"]] = chosen
    return values
