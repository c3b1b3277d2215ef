"""Every terminal command, as a process of its own on a pseudo-terminal."""

import asyncio
import os
import resource
import shlex
import signal
import time
from contextlib import AsyncExitStack, closing, suppress

import psutil

from benchmarks import workload
from benchmarks.chat import PLATFORMS, peak_memory
from benchmarks.commands.sizes import Cost, fill
from benchmarks.store import WORKSPACE, place
from engine.teams.workspaces import note_seen
from tests.bot.terminal import Screen
from tests.harness import MEMBER_KEY, Harness
from tests.standins.provider import ScriptedProvider

# In an order in which each finds what it needs.
# `worker` and `copy-database` need PostgreSQL, `keys sign-in` a browser, and `seats replace` a
# retired model.
COMMANDS = """\
--help
ask --help
setup
doctor
ask {question}
ask {question} --json
ask {question} --continue {run}
ask {question} {attach}
deeper {run} --yes
history
history absent
show {run}
export {run} --format html
eval cases.csv
path {run}
keys add openrouter --label second
keys list
keys remove second
keys rotate-master
seats list
seats plan --budget medium --reasoning standard
seats set thinker4 openrouter elm/eve
seats models openrouter
seats hosts elm/eve
seats built-ins on
seats fill judge
seats clear thinker4
boost openrouter elm/eve --next 1
defaults
usage
admin workspaces
admin show {workspace}
admin approve {workspace}
admin caps {workspace}
admin access {workspace} --blocked {member}
admin providers {workspace} --allow openrouter
admin channel {workspace} other --councils none
admin councils {workspace} --create quick
admin audit {workspace}
admin revoke {workspace}
backup copy.db
restore copy.db --overwrite
privacy members
privacy export {member} -o export.zip
privacy delete {run} --yes
privacy forget {member} --yes
privacy forget-workspace {workspace} --yes
keys clear --yes""".splitlines()
TYPED = {
    "setup": (("which provider?", ""), ("Slack?", ""), ("Discord?", "")),
    "keys add openrouter --label second": (("(hidden)", MEMBER_KEY),),
}


async def timed(arguments, home, env, *, typed=(), until=None):
    """To its end; or, with `until`, until it prints that, after which it is interrupted."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    began, cpu_before, peak = time.perf_counter(), cpu(), 0
    async with workload.program(
        "bot", *arguments, home=home, env=env, start_new_session=True, **streams
    ) as process:
        os.close(theirs)
        with closing(Screen(process, ours)) as screen:
            for prompt, answer in typed:
                await screen.answers(prompt, answer)
            ending = asyncio.ensure_future(screen.sees(until) if until else screen.ends())
            while not ending.done():
                with suppress(psutil.Error, OSError, TypeError):  # it has just ended
                    peak = peak_memory(psutil.Process(process.pid))
                await asyncio.wait([ending], timeout=0.02)
            wall = time.perf_counter() - began
            ending.result()
            if until:
                process.send_signal(signal.SIGINT)
            assert await screen.ends() == 0, f"{arguments}: {screen.text[-1000:]}"
    return Cost(1000 * wall, 1000 * (cpu() - cpu_before), peak / 1e6)


async def installation(provider, size, home):
    """Its settings, and the values for the commands' blanks."""
    size.script(provider)
    # Hosted, so that `setup` does not look for model servers on this machine.
    harness = await Harness(provider, home).start(COUNCIL_MODE="hosted")
    await harness.seat(*workload.THINKERS, judge=workload.JUDGE)
    await note_seen(harness.council.records, WORKSPACE)
    run = await harness.ask()
    await harness.council.runs.save_reply(run.id, {}, delivered=True)
    await fill(harness.council.store, size, run, place(0))
    await harness.close()
    for name, content in size.files.items():
        (home / name).write_bytes(content)
    (home / "cases.csv").write_text("question,answer\nWhat is two and two?,4\n")
    return harness.env | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "40"}, {
        "question": shlex.quote(workload.REQUESTS[0]),
        "run": run.id,
        "attach": " ".join(f"--attach {name}" for name in size.files),
        "workspace": WORKSPACE,
        "member": f"{WORKSPACE}:U00000001",
    }


async def measure(_, size, home, is_wanted):
    async with AsyncExitStack() as stack:
        provider = await ScriptedProvider().start()
        stack.push_async_callback(provider.close)
        env, blanks = await installation(provider, size, home)
        costs = {}
        for platform, (stand_in, _) in PLATFORMS.items():
            if is_wanted(name := f"run, until ready on {platform.title()}"):
                chat = stand_in()
                await chat.start()
                stack.push_async_callback(chat.close)
                costs[name] = await timed(["run"], home, env | chat.env, until="Council is ready")
        for name in filter(is_wanted, COMMANDS):
            arguments = shlex.split(name.format(**blanks))
            costs[name] = await timed(arguments, home, env, typed=TYPED.get(name, ()))
        return costs
