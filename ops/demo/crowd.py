"""What fills the demo's board: real work by scripted agents, and scripted sessions."""

import contextlib
import itertools
import os
import time
from pathlib import Path

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.runs import planning
from devplane.hookclient.processes import identity
from devplane.ops.control.submit import submit
from devplane.ops.demo import scene, shop
from devplane.ops.demo.sessions import ScriptedSessions
from devplane.ops.runs import launching
from devplane.ops.setup.trusting import set_trust
from devplane.schemas.layout import Layout

BEAT_SECONDS = 3
SITE_CONFIG = """\
[policy]
never_auto = ["Bash(rm -rf *)", "Read(.env)"]
auto_allow = ["Edit(src/**)", "Bash(npm test *)", "Bash(git *)"]
"""
BROKEN_CONFIG = '[policy]\nnever_auto = ["Bash(terraform destroy *)"\n'


def gather(layout: Layout, calendar: Path) -> None:
    top = calendar.parent
    store = scene.make_repository(top / "shop", shop.FILES)
    site = scene.make_repository(top / "website", {"devplane.toml": SITE_CONFIG})
    infra = scene.make_repository(top / "infra", {"devplane.toml": BROKEN_CONFIG})
    for repository in (store, site, infra):
        set_trust(layout, str(repository), trusted=True)
    scene.add_agent(layout, "demo-reviewer", {"turns": shop.REVIEW})
    for agent, (_, _, turns) in shop.WORK.items():
        scene.add_agent(layout, agent, {"turns": turns, "reloaded": shop.REPLY})
    submit(layout, calendar, scene.TITLE.capitalize())
    for agent, (title, options, _) in shop.WORK.items():
        submit(layout, store, title, agent=agent, **options)
    _start_run(layout, scene.make_repository(top / "letters", shop.LETTERS))
    # This process stands in for their agents, so they live exactly as long as the demo.
    sessions = ScriptedSessions(layout, identity(str(os.getpid())))
    sessions.past([store, site, calendar])
    sessions.present([store, site, calendar])


def _start_run(layout: Layout, repository: Path) -> None:
    set_trust(layout, str(repository), trusted=True)
    for agent, turns in shop.RIVALS.items():
        scene.add_agent(layout, agent, {"turns": turns, "reloaded": shop.REPLY})
    plan = planning.plan(
        planning.TaskFile(Path("tasks.md"), repository, layout), False, "serial", []
    )
    unset = dict.fromkeys(("budget_usd", "until"))
    with contextlib.chdir(repository):
        launching.launch(plan, unset | {"jobs": 2, "agents": list(shop.RIVALS), "after": ()})


def keep_busy(layout: Layout) -> None:
    """Gives the working sessions something to do, until the demo is ended."""
    sessions = ScriptedSessions(layout, identity(str(os.getpid())))
    with reading(layout.database) as reader:
        busy = [each for each in reader.sessions("state = 'working'") if not each.work_id]
    for session in itertools.cycle(busy):
        time.sleep(BEAT_SECONDS)
        sessions.go_on(session)
