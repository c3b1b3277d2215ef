"""Discord's rules for messages and modals, and what people see of them."""

from collections import Counter

ROW, BUTTON, SELECT, INPUT, USERS, ROLES, CHANNELS = 1, 2, 3, 4, 5, 6, 8
TEXT, LABEL, UPLOAD, CHECKBOXES = 10, 18, 19, 22
EPHEMERAL, V2 = 64, 32768
LONGEST = {"custom_id": 100, "placeholder": 150, "url": 512, "description": 100, "value": 4000}


def walk(components):
    for component in components or ():
        yield component
        yield from walk(component.get("components"))
        yield from walk([component[k] for k in ("accessory", "component") if k in component])


def _component_faults(component):
    kind = component["type"]
    longest = LONGEST | {"label": 45 if kind == LABEL else 80}
    if kind == INPUT:
        longest["placeholder"] = 100
    for name, limit in longest.items():
        if component.get(name) is not None and not 0 < len(component[name]) <= limit:
            yield f"{name} must hold 1 to {limit} characters"
    if kind == TEXT and not component["content"].strip():
        yield "an empty text display"
    if kind == ROW:
        kinds = [item["type"] for item in component["components"]]
        if not 0 < len(kinds) <= (5 if set(kinds) == {BUTTON} else 1):
            yield "a row holds 1 to 5 buttons, or one select"
    if kind in (SELECT, CHECKBOXES):
        options = component["options"]
        if not 0 < len(options) <= (25 if kind == SELECT else 10):
            yield f"{len(options)} options"
        if len({option["value"] for option in options}) < len(options):
            yield "repeated option values"
        if any(not 0 < len(o[k]) <= 100 for o in options for k in o if k != "default"):
            yield "an option's texts must hold 1 to 100 characters"
        if sum(o.get("default", False) for o in options) > component.get("max_values", 1):
            yield "more defaults than max_values"
    if len(component.get("default_values", ())) > component.get("max_values", 1):
        yield "more defaults than max_values"


def _tree_faults(components):
    for component in components:
        yield from _component_faults(component)
    for key in ("custom_id", "id"):
        counts = Counter(component[key] for component in components if component.get(key))
        yield from (f"repeated {key} {value}" for value, count in counts.items() if count > 1)


def message_faults(body, flags, files):
    components = list(walk(body.get("components")))
    yield from _tree_faults(components)
    if len(str(body.get("nonce", ""))) > 25:
        yield "a nonce over 25 characters"
    if not components and not (body.get("content") or "").strip() and not files:
        yield "an empty message"
    if not flags & V2:
        if len(body.get("content") or "") > 2000:
            yield "content over 2000 characters"
        if any(component["type"] != ROW for component in body.get("components") or ()):
            yield "layout components without the V2 flag"
        return
    if body.get("content") or body.get("embeds"):
        yield "content or embeds with the V2 flag"
    if len(components) > 40:
        yield f"{len(components)} components, of 40 at most"
    if (length := sum(len(c["content"]) for c in components if c["type"] == TEXT)) > 4000:
        yield f"{length} characters, of 4000 at most"
    shown = [c["file"] for c in components if "file" in c]
    shown += [item["media"] for c in components for item in c.get("items", ())]
    for media in shown:
        if media["url"].removeprefix("attachment://") not in files:
            yield f"{media['url']} was not uploaded"


def modal_faults(modal):
    components = list(walk(modal["components"]))
    yield from _tree_faults(components)
    if not 0 < len(modal["title"]) <= 45 or not 0 < len(modal["custom_id"]) <= 100:
        yield "the modal's title or custom_id is too long"
    if not 0 < len(modal["components"]) <= 5:
        yield "a modal holds 1 to 5 components"
    if any(c.get("required", True) and c.get("min_values") == 0 for c in components):
        yield "a required field with min_values 0"


def command_faults(commands):
    for command in commands:
        options = command.get("options", [])
        if len(options) > 25 or len({option["name"] for option in options}) < len(options):
            yield f"{command['name']} has over 25 options, or repeats one"
        is_message_command = command.get("type") == 3 and "contexts" in command
        if not is_message_command:
            if command["name"] != command["name"].lower() or " " in command["name"]:
                yield f"{command['name']} is not a command name"
            if not 0 < len(command["description"]) <= 100:
                yield f"the description of {command['name']} must hold 1 to 100 characters"
        if _command_size(command) > 8000:
            yield f"{command['name']} is over 8000 characters"
        yield from command_faults(options)


def _command_size(command):
    own = len(command["name"]) + len(command.get("description", ""))
    return own + sum(map(_command_size, command.get("options", ())))


def _add(controls, label, value):
    name, repeat = label, 1
    while name in controls:
        repeat += 1
        name = f"{label}#{repeat}"
    controls[name] = value


def read_into(seen):
    """Fill a Seen from its raw message."""
    texts = [seen.raw["content"]] if seen.raw["content"] else []
    seen.buttons, seen.links, seen.choices = {}, {}, {}
    for component in walk(seen.raw["components"]):
        if component["type"] == TEXT:
            texts.append(component["content"])
        elif component["type"] == BUTTON and "url" in component:
            _add(seen.links, component["label"], component["url"])
        elif component["type"] == BUTTON:
            _add(seen.buttons, component["label"], component["custom_id"])
        for option in component.get("options", ()):
            _add(seen.choices, option["label"], (component["custom_id"], option["value"]))
    seen.text = "\n".join(texts)


def modal_text(modal):
    shown = ("content", "label", "description", "value", "placeholder")
    return "\n".join(c[key] for c in walk(modal["components"]) for key in shown if c.get(key))
