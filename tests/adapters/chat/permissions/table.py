"""Who may use each command, button and form, and what it may change. A new handler needs a row.

A `{name}` in an action is filled in from the scene; `{x_form}` is the stamp of that form.
"""

from dataclasses import dataclass, field, replace

ASKER, MEMBER, ADMIN, FORMER_ADMIN = "asker", "member", "admin", "former"
GUEST = "guest"  # whom the workspace's rules even name as an admin
OUTSIDER = "outsider"  # an admin of another workspace, who acts there with this one's ids
EVERYONE = (ASKER, MEMBER, ADMIN, FORMER_ADMIN, GUEST, OUTSIDER)
IN_THE_CHANNEL = EVERYONE[:-1]
ADMINS = (ADMIN, OUTSIDER)  # each of their own workspace
ASKER_OR_ADMIN = (ASKER, ADMIN)

# What can change, as seen by whoever acts.
OWN, WORKSPACE, AUDIT = "their own", "their workspace's", "their workspace's audit log"
ASKERS, CONVERSATION, USAGE = "the asker's", "the conversation's", "usage"


@dataclass(frozen=True)
class Row:
    action: str
    """A command starts with a slash."""
    allowed: tuple = EVERYONE
    changes: tuple = ()
    values: dict = field(default_factory=dict)
    """A lone `choice` is sent from a select, and anything else from a form."""
    spends: bool = False
    posts: bool = False
    tried_by: tuple = EVERYONE
    changed_by: tuple = EVERYONE

    @property
    def name(self):
        return self.action.replace(" ", "|").partition("|")[0]


def row(action, allowed=EVERYONE, *changes, **values):
    return Row(action, allowed, changes, values)


def asks(action, allowed=IN_THE_CHANNEL, **values):
    return Row(action, allowed, (OWN, USAGE), values, spends=True, posts=True)


def for_admins(action, *changes, **values):
    return row(action, ADMINS, *changes, **values)


def admin_edit(action, **values):
    return for_admins(action, WORKSPACE, AUDIT, **values)


def screen(action, **values):
    """About an account's keys or seats: `{scope}` is the workspace's, and then one's own."""
    return _in_both_scopes(action, (), (), values)


def edit(action, **values):
    return _in_both_scopes(action, (WORKSPACE, AUDIT), (OWN,), values)


def _in_both_scopes(action, shared, own, values):
    def at(scope, whose):
        def fill(text):
            return text.replace("{scope}", scope).replace("{its ", f"{{{whose}_")

        return fill(action), {name: fill(value) for name, value in values.items()}

    (theirs, their_values), (mine, my_values) = at("w", "workspace"), at("m", "asker")
    return [
        Row(theirs, ADMINS, shared, their_values),
        Row(mine, EVERYONE, own, my_values, tried_by=(ASKER, MEMBER)),
    ]


NEW_KEY = "sk-or-v1-" + "3" * 64
PICKER = "seat|judge|openrouter|newest"

RUNS = [
    asks("/ask And a new question?", EVERYONE),
    asks("ask", EVERYONE, question="And a new question?"),
    asks("follow_up_ask|{run}", question="And why?"),
    asks("retry|{run}"),
    asks("go_deeper|{run}|1"),
    row("ask_form"),
    row("stop|{live}", ASKER_OR_ADMIN, OWN, ASKERS, USAGE),
    replace(row("answer_now|{live}", (ASKER,), OWN, USAGE), spends=True),
    row("/stop"),
    *(
        row(action, IN_THE_CHANNEL)
        for action in (
            *("follow_up|{run}", "question|{run}", "draft|{run}|thinker1", "more|{run}"),
            *("export|{run}|md", "deeper|{run}", "work|{run}|0", "path|{run}"),
            *("history_open|{run}", "/show {run}", "/export {run}"),
        )
    ),
    row("open_call|{run}", IN_THE_CHANNEL, choice="0"),
    row("rate|{run}|up", IN_THE_CHANNEL, OWN, USAGE),
    replace(row("provenance|{run}", IN_THE_CHANNEL, OWN, ASKERS), posts=True),
    row("path_clear|{run}", ASKER_OR_ADMIN, CONVERSATION),
    replace(row("path_retry|{run}", IN_THE_CHANNEL, OWN, USAGE, CONVERSATION), spends=True),
    row("retry_then|{failed}", IN_THE_CHANNEL, CONVERSATION),
    replace(row("retry_cancel|{run}", IN_THE_CHANNEL, CONVERSATION), changed_by=(ASKER,)),
    row("delete_run|{run}", ASKER_OR_ADMIN),
    row("delete_run_confirm|{run}", ASKER_OR_ADMIN, OWN, ASKERS, CONVERSATION, AUDIT),
]
# Not even an admin reads or changes a run from another channel.
ELSEWHERE = [
    Row(r.action.replace("{run}", "{hidden}"), (), values=r.values, tried_by=(ADMIN,))
    for r in RUNS
    if "{run}" in r.action
]

ONES_OWN = [
    *map(row, ("/help", "/history", "/keys", "/seats", "/boost", "/defaults", "/councils")),
    *map(row, ("/caps", "/usage", "/privacy", "/forget")),
    *map(row, ("help", "home", "history", "history_search", "history_page|9999999999|")),
    *map(row, ("caps", "caps_form", "usage", "privacy", "privacy_cancel", "export_mine", "forget")),
    row("/boost off", EVERYONE, OWN),
    row("caps_save|{caps_form}", EVERYONE, OWN, daily="1"),
    row("use_shared|on", EVERYONE, OWN),
    row("forget_confirm", EVERYONE, OWN, CONVERSATION, AUDIT),
]

SCOPED = [
    screen("keys|{scope}"),
    screen("key|{scope}", choice="{its key}"),
    edit("key_remove|{scope}|{its key}"),
    screen("keys_clear_ask|{scope}"),
    edit("keys_clear|{scope}"),
    screen("key_form|{scope}"),
    screen("server_form|{scope}"),
    screen("key_edit_form|{scope}|{its key}"),
    edit("key_save|{scope}", provider="openrouter", secret=NEW_KEY),
    edit("key_save|{scope}|{its key}", label="renamed"),
    _in_both_scopes("sign_in|{scope}", (OWN,), (OWN,), {}),
    screen("sign_in_form|{scope}"),
    _in_both_scopes(
        "sign_in_finish|{scope}", (OWN, WORKSPACE, AUDIT), (OWN,), {"code": "{its code}"}
    ),
    screen("seats|{scope}"),
    screen("seats|{scope}deep"),
    edit("seat_replace|{scope}deep|thinker2"),
    edit("seats_clear_auto|{scope}"),
    edit("built_ins|{scope}|on"),
    screen("seat|{scope}|judge"),
    edit("seat_set|{scope}|thinker1|specialty", choice="the people affected"),
    screen("specialty_form|{scope}|thinker1"),
    edit("specialty|{scope}|thinker1", specialty="tax law"),
    edit("supercharge|{scope}|thinker1|on"),
    edit("fallback_remove|{scope}|thinker1"),
    edit("seat_fill|{scope}|judge"),
    edit("seat_clear|{scope}|judge"),
    screen("models|{scope}|seat|judge"),
    screen(f"models_at|{{scope}}|{PICKER}", choice="openrouter"),
    screen(f"models_on|{{scope}}|{PICKER}", choice="{its key}"),
    screen(f"search_form|{{scope}}|{PICKER}"),
    screen(f"search|{{scope}}|{PICKER}", sought="ada"),
    screen(f"model_form|{{scope}}|{PICKER}"),
    edit(f"model|{{scope}}|{PICKER}", choice="alder/ada"),
    screen("plan|{scope}"),
    edit("plan_dial|{scope}|budget", choice="high"),
    [
        replace(r, spends=True, changes=(*r.changes, OWN, USAGE))
        for r in edit("plan_advisor|{scope}|on")
    ],
    screen("plan_cost_form|{scope}"),
    edit("plan_cost|{scope}", dollars="0.5"),
    edit("plan_roll|{scope}|1"),
    edit("plan_unpick|{scope}"),
    edit("plan_apply|{scope}|{its plan}"),
    screen("boost|{scope}"),
    edit("boost_span|{scope}", choice="5"),
    screen("boost_form|{scope}"),
    edit("boost_set|{scope}", calls="3"),
    edit("boost_off|{scope}"),
    screen("defaults|{scope}"),
    edit("default|{scope}|creative|on"),
    edit("default_rounds|{scope}", choice="1"),
    screen("default_seats_form|{scope}"),
    edit("default_seats|{scope}", seats="judge"),
    edit("defaults_reset|{scope}"),
    screen("councils|{scope}"),
    screen("council_form|{scope}"),
    edit("council_new|{scope}", name="quick"),
    screen("council_delete_ask|{scope}", choice="deep"),
    edit("council_delete|{scope}deep"),
    screen("usage_view|{scope}|month|model"),
    screen("usage_period|{scope}|member", choice="month"),
    screen("usage_csv|{scope}|month"),
]

ADMINISTRATION = [
    *map(for_admins, ("/admin", "admin", "admin_audit", "admin_caps", "admin_channels")),
    *map(for_admins, ("admin_caps_form", "admin_access_form", "admin_admins_form")),
    *map(for_admins, ("admin_providers_form", "admin_new_channel_form", "admin_channel_form|")),
    admin_edit("admin_caps_save|{admin_caps_form}", daily="500"),
    admin_edit("admin_access|{admin_access_form}", blocked="{asker}"),
    admin_edit("admin_admins|{admin_admins_form}", admins="{asker}"),
    admin_edit("admin_providers|{admin_providers_form}", cloud="groq"),
    admin_edit("admin_new_channel|{admin_new_channel_form}", channel="{channel}", councils="main"),
    admin_edit("admin_channel||{admin_new_channel_form}", councils="main"),
    *map(for_admins, ("leaver_form", "leaver_find")),
    for_admins("leaver", id="{asker}"),
    replace(
        for_admins("leaver_remove|{asker}", WORKSPACE, AUDIT, ASKERS, CONVERSATION),
        changed_by=(ADMIN,),
    ),
]

TABLE = [
    *RUNS,
    *ELSEWHERE,
    *ONES_OWN,
    *(one for both in SCOPED for one in both),
    *ADMINISTRATION,
]
