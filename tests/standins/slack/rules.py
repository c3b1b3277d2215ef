"""Slack's rules for blocks and views, and what a person would see of them."""

import re

PER_MINUTE = {
    **dict.fromkeys(("chat.startStream", "chat.stopStream", "users.list", "usergroups.list"), 20),
    **dict.fromkeys(("chat.update", "chat.delete", "agents.sessions.setStatus"), 50),
    **{f"conversations.{verb}": 50 for verb in ("open", "info", "join", "replies", "history")},
    **dict.fromkeys(("chat.appendStream", "chat.postEphemeral", "users.info"), 100),
    **dict.fromkeys(("views.open", "views.publish"), 100),
    **dict.fromkeys(("files.getUploadURLExternal", "files.completeUploadExternal"), 100),
    "chat.postMessage": 300,
}
POSTS_PER_CHANNEL = (3, 3)  # one a second, with a short burst
STREAM_BYTES = 11_000
STREAM_SECONDS = 300
DEADLINE = 3

MENTION = re.compile(r"<(?:![a-z]|@[UW]|#[CG])[^>]*>")
BARE_MENTION = re.compile(r"(?<!\S)@(?:here|channel|everyone)\b")
OWN_BLOCK = re.compile(r" {0,3}(#{1,6}(\s|$)|([-*_])( *\3){2,} *$)")
TABLE_RULE = re.compile(r" *\|? *:?-+:? *(\| *:?-+:? *)*\| *(:?-+:? *)?$")
FENCE = re.compile(r"\s*(`{3,}|~{3,})")
FIELDS = {
    *("plain_text_input", "file_input", "checkboxes", "static_select", "multi_static_select"),
    *("users_select", "multi_users_select", "conversations_select", "multi_conversations_select"),
}


class Refusal(Exception):
    """An `ok: false` answer. With a `fault`, the bot sent something that it never should."""

    def __init__(self, code, fault=None):
        super().__init__(code)
        self.code, self.fault = code, fault


def require(condition, fault, code="invalid_blocks"):
    if not condition:
        raise Refusal(code, fault)


def expanded_blocks(markdown):
    """Each heading, rule and table becomes a block, and so does each run of text between them."""
    count, run, fence, in_table = 0, 0, "", False
    for line in markdown.split("\n"):
        mark = FENCE.match(line)
        in_table = in_table and "|" in line
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif OWN_BLOCK.match(line):
            count, run = count + 1 + bool(run), 0
        elif run and TABLE_RULE.match(line):
            count, run, in_table = count + 1 + (run > 1), 0, True
        elif line.strip() and not in_table:
            run, fence = run + 1, mark[1] if mark else ""
    return count + bool(run)


def check_text(text, longest, plain=True):
    require(text["type"] in (("plain_text",) if plain else ("plain_text", "mrkdwn")), "text type")
    require(0 < len(text["text"]) <= longest, f"{len(text['text'])} characters; 1 to {longest} fit")


def options_of(element):
    groups = element.get("option_groups") or [element]
    return [option for group in groups for option in group.get("options", ())]


def check_element(element):
    require(len(element.get("action_id", "")) <= 255, "long action_id")
    if "placeholder" in element:
        check_text(element["placeholder"], 150)
    if element["type"] == "button":
        check_text(element["text"], 75)
        require(0 < len(element.get("value", "-")) <= 2000, "button value")
        require(len(element.get("url", "")) <= 3000, "long button url")
        require(element.get("style") in (None, "primary", "danger"), "button style")
        return
    require(element["type"] in FIELDS, f"unknown element {element['type']}")
    require(len(element.get("initial_value", "")) <= 3000, "long initial value")
    if "static" in element["type"] or element["type"] == "checkboxes":
        most = 10 if element["type"] == "checkboxes" else 100
        for group in element.get("option_groups") or [element]:
            require(0 < len(group["options"]) <= most, "number of options")
        options = options_of(element)
        require(len({option["value"] for option in options}) == len(options), "repeated option")
        for option in options:
            check_text(option["text"], 75)
            require(0 < len(option["value"]) <= 150, "option value")
            if "description" in option:
                check_text(option["description"], 75)
        require(element.get("initial_options", True), "empty initial_options")
        for chosen in (element.get("initial_option"), *element.get("initial_options", ())):
            require(not chosen or chosen in options, "initial option is not an option")


def controls_of(block):
    if block["type"] == "actions":
        return block["elements"]
    return [block[part] for part in ("accessory", "element") if part in block]


def check_block(block, surface):
    require(len(block.get("block_id", "")) <= 255, "long block_id")
    match block["type"]:
        case "markdown":
            require(surface == "message", "markdown block outside a message")
            require(block["text"].strip(), "empty markdown block")
        case "header":
            check_text(block["text"], 150)
        case "section":
            check_text(block["text"], 3000, plain=False)
        case "context":
            require(0 < len(block["elements"]) <= 10, "number of context elements")
            for element in block["elements"]:
                check_text(element, 3000, plain=False)
        case "actions":
            require(0 < len(block["elements"]) <= 25, "number of actions")
            ids = {element["action_id"] for element in block["elements"]}
            require(len(ids) == len(block["elements"]), "repeated action_id")
        case "input":
            check_text(block["label"], 2000)
            if "hint" in block:
                check_text(block["hint"], 2000)
        case other:
            require(other == "divider", f"unknown block {other}")
    for element in controls_of(block):
        check_element(element)


def check_blocks(blocks, surface="message"):
    for block in blocks:
        check_block(block, surface)
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    require(len(ids) == len(set(ids)), "repeated block_id")
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    count = len(blocks) - len(markdown) + sum(map(expanded_blocks, markdown))
    require(count <= (50 if surface == "message" else 100), f"{count} blocks")
    if surface == "message":
        require(sum(map(len, markdown)) <= 12_000, "too much markdown", "msg_too_long")
        require(len(visible_text(blocks)) <= 13_200, "too much text", "msg_blocks_too_long")


def check_view(view):
    check_blocks(view["blocks"], view["type"])
    require(len(view.get("private_metadata", "")) <= 3000, "long metadata", "invalid_arguments")
    require(len(view.get("callback_id", "")) <= 255, "long callback_id", "invalid_arguments")
    if view["type"] == "modal":
        for part in {"title", "submit", "close"} & view.keys():
            check_text(view[part], 24)
        has_input = any(block["type"] == "input" for block in view["blocks"])
        require("submit" in view or not has_input, "inputs without submit", "invalid_arguments")


def texts_of(block):
    if block["type"] == "markdown":
        return [block]
    if block["type"] == "context":
        return block["elements"]
    return [block[part] for part in ("text", "label", "hint") if part in block]


def visible_text(blocks):
    return "\n".join(text["text"] for block in blocks for text in texts_of(block))


def pings(blocks, fallback=""):
    found = MENTION.findall(fallback)
    for text in (text for block in blocks for text in texts_of(block)):
        if text["type"] != "plain_text":
            found += MENTION.findall(text["text"])
        if text["type"] == "mrkdwn" and not text.get("verbatim"):
            found += BARE_MENTION.findall(text["text"])
    return found


def display(message, blocks, fallback=""):
    """Make a Seen show these blocks."""
    message.text = visible_text(blocks) if blocks else fallback
    message.buttons, message.links, message.choices = {}, {}, {}
    message.raw.update(blocks=blocks, text=fallback)
    for element in (element for block in blocks for element in controls_of(block)):
        if "url" in element:
            add_labelled(message.links, element["text"]["text"], element["url"])
        elif element["type"] == "button":
            add_labelled(message.buttons, element["text"]["text"], element["value"])
        for option in options_of(element):
            choice = (element["action_id"], option["value"])
            add_labelled(message.choices, option["text"]["text"], choice)


def add_labelled(controls, label, value):
    name, repeat = label, 1
    while name in controls:
        repeat += 1
        name = f"{label}#{repeat}"
    controls[name] = value
