"""One bot with six people and some of everything, put back as it was after each attempt."""

from dataclasses import dataclass

from adapters.chat.ui import Form, TextField, notice
from engine.funding.rules import Rules
from engine.funding.troubles import Cooldown
from engine.people import Person, Place, Standing
from engine.planned_retry import PlannedRetry
from engine.seats import Target
from engine.setup import signing_in
from engine.setup.boosting import start_boost
from engine.setup.editor import Editor
from engine.setup.smart import SmartSetup
from engine.solution_path import SolutionPath
from engine.store.schema import metadata
from tests.adapters.chat.permissions import table
from tests.adapters.chat.permissions.table import ADMIN, ASKER, FORMER_ADMIN, GUEST, OUTSIDER
from tests.harness import MEMBER_KEY, WORKSPACE_KEY
from tests.watching import handled, readable, stored

A_MEMBER = Standing(membership="member", at_operators_home=True)
RETIRED = "birch/bob"
HEARTBEATS = ("lease_until", "front_until")
QUERIES = {
    name: f"SELECT {', '.join('NULL' if c in HEARTBEATS else f'[{c}]' for c in t.c.keys())} "  # noqa: SIM118
    f"FROM {name}"
    for name, t in metadata.tables.items()
}
# Words that stand in one place each, and the people who may ever be shown them.
SECRETS = {
    "channelword": table.IN_THE_CHANNEL,
    "hiddenword": (ASKER,),
    "askerlabel": (ASKER,),
    "teamlabel": (ADMIN,),
    "colleaguemodel": (ADMIN,),
    MEMBER_KEY[10:]: (),
    WORKSPACE_KEY[10:]: (),
    table.NEW_KEY[10:]: (),
}


@dataclass
class Outcome:
    shown: str
    shown_to: set
    """Names, and None for a public message."""
    changed: set
    paid_with: set


async def any_form(context, *_):
    """Stands for a form that was kept from better days, or forged."""
    await context.open(Scene.next_form)


class Scene:
    next_form = None

    def __init__(self, bot):
        self.bot, self.chat, self.council = bot, bot.chat, bot.council
        self.people = {
            role: self.chat.person(
                role,
                workspace="away" if role == OUTSIDER else "home",
                admin=role in (ADMIN, FORMER_ADMIN, OUTSIDER),
                guest=role == GUEST,
            )
            for role in table.EVERYONE
        }
        self.asker = self.people[ASKER]
        self.home = self.asker.workspace_account
        self.names = {"asker": self.asker.account}
        self._sign_ins = {}

    async def set_up(self):
        self.place = await self._place("general")
        self.names["channel"] = self.place.channel
        await self.council.records.put(self.home, Rules(admins=(self.people[GUEST].account,)))
        await self._fund("workspace", self.home, ADMIN, WORKSPACE_KEY, "teamlabel")
        await self._fund("asker", self.asker.account, ASKER, MEMBER_KEY, "askerlabel")
        await self._retire_a_model()
        await self._ask_some()
        self.anchors = {}
        for role, workspace in ((ADMIN, "home"), (OUTSIDER, "away")):
            async with handled(self.bot):
                await self.people[role].command("admin")
            place = await self._place("general", workspace, self.people[role])
            await self.bot.app.replies.post(place, notice("Click from here."), key=workspace)
            self.anchors[self.people[role].workspace_account] = self.chat.public()[-1]
        await self._read_stamps()
        await self._act(self.people[FORMER_ADMIN], "admin")
        self.chat.person(FORMER_ADMIN, admin=False)
        self._kept = await self._rows()

    async def attempt(self, row, role):
        member, names = self.people[role], self.names
        if "{live}" in row.action:
            names = names | {"live": await self._begin_live()}
        elif "code}" in str(row.values):
            codes = {f"{w}_code": self.bot.provider.approve(u) for w, u in self._sign_ins.items()}
            names = names | codes
        before = await self._rows() if "live" in names else self._kept
        calls, member.form = len(self.bot.provider.calls), None
        versions = {message: len(message.versions) for message in self.chat.messages}
        values = {name: value.format(**names) for name, value in row.values.items()}
        await self._act(member, row.action.format(**names), values)
        if (live := names.get("live")) and role in row.allowed:
            await self.council.settled(live)
        await self.bot.app.replies.drain(15)
        for run_id in set(self.council._runner.sessions) - {live}:
            await self.council.settled(run_id)
        written = [m for m in self.chat.messages if len(m.versions) > versions.get(m, 0)]
        outcome = Outcome(
            shown="\n".join([*map(readable, written), *([str(member.form)] * bool(member.form))]),
            shown_to={message.only_for for message in written},
            changed=self._whose(before, after := await self._rows(), member),
            paid_with={call.key for call in self.bot.provider.calls[calls:]},
        )
        if live:
            await self.council.stop(live)
            await self.council.settled(live)
            self.bot.provider.release("cy")
        await self._restore(await self._rows() if live else after)
        self.chat.messages[:] = self.anchors.values()
        getattr(self.chat, "nonces", {}).clear()  # or Discord would know a post for a repeat
        return outcome

    async def _act(self, member, action, values=()):
        anchor = self.anchors[member.workspace_account]
        is_form = values and list(values) != ["choice"]
        if is_form:
            Scene.next_form = Form("Any", action, [TextField(name, name) for name in values])
            await self._act(member, "any_form")
        async with handled(self.bot):
            if action.startswith("/"):
                await member.command(*action[1:].split(" ", 1))
            elif is_form:
                await member.submit(values)
            else:
                await member.act(action, anchor, **dict(values))

    async def _place(self, channel, workspace="home", member=None):
        return Place(
            platform=self.chat.name,
            workspace=(member or self.asker).workspace_account,
            channel=await self.chat.channel(channel, workspace=workspace),
        )

    def _person(self, account):
        return Person(platform=self.chat.name, member=account, workspace=self.home)

    async def _fund(self, whose, account, role, secret, label):
        bot, editor = self.bot, Editor(self.council, account, "", self._actor(role))
        saved = await self.council.keyring.add(account, "openrouter", secret, label=label)
        await bot.seat(account=account)
        await bot.seat("ada", RETIRED, account=account, council="deep")
        await bot.set_seat("helper", "alder/ada", account=account)
        await start_boost(editor, Target(provider="openrouter", model="big"), seats=["judge"])
        self._sign_ins[whose] = await signing_in.begin(editor)
        self.names[f"{whose}_key"] = saved.key.id

    async def _retire_a_model(self):
        await self.council.refresh_models()
        listed = self.bot.provider.models["openrouter"]
        listed[:] = [model for model in listed if model["id"] != RETIRED]
        await self.council.refresh_models()

    def _actor(self, role):
        return self._person(self.people[role].account)

    async def _ask_some(self):
        bot, records = self.bot, self.council.records
        await bot.set_seat("thinker4", "colleaguemodel", account=self.home)
        colleague = self._person(self.chat.person("colleague").account)
        await bot.ask(asker=colleague, place=await self._place("other"), standing=A_MEMBER)
        await self.council.seating.clear(self.home, "thinker4")
        self._asked = {"asker": self._actor(ASKER), "place": self.place, "standing": A_MEMBER}
        run = await bot.ask("What is the channelword?", **self._asked)
        hidden = await bot.ask(
            "And hiddenword?", **self._asked | {"place": await self._place("hr")}
        )
        bot.provider.script("*", "status=429~retry_after=3600")
        failed = await bot.ask(**self._asked)
        bot.provider.script("*", "")
        await records.delete(self.asker.account, Cooldown)
        path = SolutionPath(goal="channelword", problem="The helper failed.")
        planned = PlannedRetry(at=9e9, question=run.question, standing=A_MEMBER)
        await records.put(run.id, path, planned)
        for ended in await stored(self.council, "runs"):
            await self.council.runs.save_reply(ended.id, {}, delivered=True)
        self.names |= {"run": run.id, "hidden": hidden.id, "failed": failed.id}

    async def _read_stamps(self):
        for whose, account in (("workspace", self.home), ("asker", self.asker.account)):
            smart = SmartSetup(Editor(self.council, account))
            self.names[f"{whose}_plan"] = (await smart.preview(await smart.draft())).fingerprint
        admin = self.people[ADMIN]
        forms = ("caps", "access", "admins", "providers", "new_channel")
        for opener in ("caps_form", *(f"admin_{name}_form" for name in forms)):
            await self._act(admin, opener)
            action = admin.form.raw.get("callback_id") or admin.form.raw["custom_id"]
            self.names[opener] = action.rpartition("|")[2]

    async def _begin_live(self):
        self.bot.provider.hold("cy")
        feed = await self.bot.begin(**self._asked)
        run = await feed.until(lambda run: len(run.finished_drafts) == 2)
        await self.council._runner.sessions[run.id].saved()
        await self.bot.provider.until(lambda: self.bot.provider.open_calls)
        return run.id

    async def _rows(self):
        def read(connection):
            return {
                name: set(map(tuple, connection.exec_driver_sql(query)))
                for name, query in QUERIES.items()
            }

        return await self.council.store.database.write(read)  # after any write that is queued

    async def _restore(self, rows):
        def write(connection):
            connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
            for name, kept in self._kept.items():
                if rows[name] != kept:
                    connection.exec_driver_sql(f"DELETE FROM {name}")
                    slots = ",".join("?" * len(metadata.tables[name].c))
                    if kept:
                        connection.exec_driver_sql(f"INSERT INTO {name} VALUES ({slots})", [*kept])

        if rows != self._kept:
            await self.council.store.database.write(write)

    def _whose(self, before, after, member):
        def named(name, rows):
            return [dict(zip(metadata.tables[name].c.keys(), row, strict=True)) for row in rows]

        runs = named("runs", before["runs"] | after["runs"])
        askers = {run["id"]: run["member"] for run in runs}
        labels = dict.fromkeys(askers, table.CONVERSATION) | {self.asker.account: table.ASKERS}
        labels |= {member.account: table.OWN, member.workspace_account: table.WORKSPACE}
        owners = set()
        for name in before:
            for row in named(name, before[name] ^ after[name]):
                if name in ("ledgers", "tallies"):
                    owners.add(table.USAGE)
                elif name == "audit" and row["account"] == member.workspace_account:
                    owners.add(table.AUDIT)
                else:
                    owner = row.get("account") or row.get("member") or askers[row["run_id"]]
                    owners.add(labels.get(owner, owner))
        return owners - {"catalog"}  # the providers' lists of models
