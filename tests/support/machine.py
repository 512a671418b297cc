"""A scratch home and repository, with the installed `devplane` run as a person runs it."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import psutil

from devplane.hookclient.situation import SWITCHES
from devplane.ops import launcher
from devplane.ops.demo.scene import agent_command
from devplane.ops.setup.trusting import set_trust
from devplane.schemas.layout import Layout
from support import warm
from support.selection import FULL

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
DEVPLANE = Path(sys.executable).with_name("devplane")
TROUBLED = ROOT / "tests/support/troubled.py"
PATIENCE = 60
FOREVER = "tail -f /dev/null"


def until(condition, what="the condition", patience=PATIENCE):
    """The first true value of `condition`, for states that another process brings about."""
    deadline, never = time.monotonic() + patience, threading.Event()
    while True:
        asked = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        # A condition that runs a command must leave the processor to what it waits for.
        never.wait(min(0.02 + time.monotonic() - asked, 0.5))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def toml(**tables):
    lines = []
    for name, table in tables.items():
        lines.append(f"[{name}]")
        lines += [f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items()]
    return "\n".join(lines) + "\n"


class Machine:
    def __init__(self, top, home="home", repo="repo"):
        self.top = top.resolve()
        self.home, self.repo = self.top / home, self.top / repo
        self.state = self.home / ".devplane"
        self.settings = self.home / ".claude/settings.json"
        self.program, self.is_warm = DEVPLANE, not FULL
        self.home.mkdir(parents=True)
        self.repo.mkdir(parents=True)
        # Outside the seal, no slip in a test may fetch and run a real agent.
        (guard := self.top / "guard").mkdir()
        for name in ("npx", "claude", "systemd-inhibit", "caffeinate"):
            (guard / name).symlink_to(shutil.which("false"))
        self.env = {"HOME": str(self.home), "PATH": f"{guard}:{os.defpath}:/usr/local/bin"}
        self.env |= {"LANG": "C.UTF-8", "DEVPLANE_PORT": "0", "DEVPLANE_NOTIFY": "0"}
        self.env["GIT_CONFIG_NOSYSTEM"] = "1"
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.invalid\n")
        self.git("init", "-q", "-b", "main")

    def run(self, *argv, code=0, cwd=None, stdin="", env=None):
        """`stdin` is text, or a descriptor."""
        argv, environment = [str(each) for each in argv], self.env | (env or {})
        place = {"cwd": cwd or self.repo, "env": environment, "timeout": 240}
        if self.is_warm and argv[0] == str(DEVPLANE) and warm.can_fork(environment):
            done = warm.run(argv, input=stdin, **place)
        else:
            given = {"input" if isinstance(stdin, str) else "stdin": stdin}
            text = {"text": True, "errors": "surrogateescape"}
            done = subprocess.run(argv, capture_output=True, **given, **text, **place)
        assert code is None or done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr or "--wait" in argv or "demo" in argv, done.stderr
        if (
            self.is_warm
            and argv[1:2] == ["connect"]
            and argv[2] in SWITCHES
            and not done.returncode
        ):
            self._lend_bundle(argv[2])
        return done

    def _lend_bundle(self, vendor):
        """Spares the first hook in each home from compiling itself."""
        if (home := Layout(self.state)).launcher.exists():
            for name, data in warm.bundle(vendor).items():
                home.write(self.state / "cache" / name, data, durable=False)

    def cli(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.strip()

    def write(self, name, text):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def configure(self, **tables):
        self.write("devplane.toml", toml(**tables))

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")

    def project(self, **tables):
        """A committed, trusted repository."""
        self.configure(**tables)
        self.commit()
        (home := Layout(self.state)).make_folder(self.state / "run")
        set_trust(home, str(self.repo), trusted=True)

    def script(self, *turns, name="script", reloaded=()):
        """Make `name` an agent that takes these steps, one list for each prompt."""
        path = self.top / f"{name}.json"
        path.write_text(json.dumps({"turns": turns, "reloaded": reloaded}))
        self.agent(name, agent_command(path))

    def fails(self, name, *turns):
        """Make `name` an agent that has a turn go wrong. See troubled.py."""
        script = json.dumps({"turns": turns, "log": str(self.top / f"{name}.log")})
        self.agent(name, shlex.join([sys.executable, "-IS", str(TROUBLED), script]))

    def heard_by(self, name):
        """Each request that such an agent got, as [method, prompt]."""
        log = self.top / f"{name}.log"
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []

    def agent(self, name, command):
        self.state.mkdir(mode=0o700, exist_ok=True)
        with (self.state / "agents.toml").open("a") as file:
            file.write(toml(**{f"agents.{name}": {"command": command}}))

    def work(self, *flags, title="do it", agent="script", **options):
        return self.json("work", "start", title, "--agent", agent, *flags, **options)

    def does(self, *lines, flags=(), **options):
        """Work whose agent runs one shell line in each turn, which no rule can see into.

        What it was told in each is in `told`.
        """
        name = f"agent{len(list(self.top.glob('agent*.json')))}"
        turns = []
        for number, line in enumerate(lines):
            (file := self.top / f"{name}-{number}.sh").write_text(line)
            turns.append([{"run": f'echo "$PROMPT" > {self.top}/told; sh {file}'}])
        self.script(*turns, name=name)
        return self.work("--wait", *flags, agent=name, **{"code": None} | options)

    @property
    def told(self):
        return (self.top / "told").read_text()

    def show(self, work, *flags, **options):
        return self.json("work", "show", work["id"], *flags, **options)

    def move(self, verb, work, *flags, **options):
        return self.json("work", verb, work["id"], *flags, **options)

    def inbox_kinds(self):
        return [item["kind"] for item in self.json("inbox")]

    def held(self, name):
        """A command that announces itself, then waits until the test calls `release`."""
        place = self.top / name
        os.mkfifo(f"{place}.pipe")
        return f"echo run >> {place}.runs; echo $$ > {place}; cat {place}.pipe"

    def release(self, name):
        (self.top / f"{name}.pipe").write_text("go")

    def own_installation(self, packages=("hookclient", "schemas")):
        """A copy of the source to change or damage, which the hook now runs."""
        copy = self.top / "site/devplane"
        for name in packages:
            shutil.copytree(ROOT / name, copy / name)
        (copy / "__init__.py").touch()
        launcher.install(Layout(self.state), entry=copy / "hookclient/launch.py")
        return copy

    def hook_command(self, event):
        return json.loads(self.settings.read_text())["hooks"][event][-1]["hooks"][0]["command"]

    def hook_raw(self, event, stdin, **options):
        done = self.run("/bin/sh", "-c", self.hook_command(event), stdin=stdin, **options)
        assert done.stderr == ""
        return done.stdout

    def payload(self, event, tool, tool_input, **more):
        body = {"session_id": "session-1", "cwd": str(self.repo), "permission_mode": "default"}
        body |= {"hook_event_name": event, "tool_name": tool, "tool_input": tool_input}
        if event == "PreToolUse":
            body["tool_use_id"] = f"toolu_{uuid.uuid4().hex}"
        return json.dumps(body | more)

    def hook(self, event, tool, tool_input, env=None, **more):
        said = self.hook_raw(event, self.payload(event, tool, tool_input, **more), env=env)
        return json.loads(said or "{}").get("hookSpecificOutput", {})

    def verdict(self, command=None, tool="Bash", tool_input=None, **more):
        """What the two hooks together say, called as Claude Code calls them."""
        tool_input = tool_input or {"command": command}
        early = self.hook("PreToolUse", tool, tool_input, **more).get("permissionDecision")
        assert early != "allow"
        if early == "deny":
            return early
        late = self.hook("PermissionRequest", tool, tool_input, **more)
        return late.get("decision", {}).get("behavior") or early or "none"

    def daemon(self):
        return json.loads((self.state / "run/daemon.json").read_text())

    def actor(self, name):
        return next(each for each in self.daemon()["actors"] if each["name"] == name)

    def processes(self):
        supervisor = psutil.Process(self.daemon()["pid"])
        return [supervisor, *supervisor.children(recursive=True)]

    def kill_daemon(self):
        """Returns once all its processes are dead."""
        processes = self.processes()
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(is_alive, processes)))

    def kill_actor(self, name):
        """Returns once its replacement is running."""
        pid = self.actor(name)["pid"]
        assert pid, f"{name} is not running"
        psutil.Process(pid).kill()
        until(lambda: (now := self.actor(name))["pid"] != pid and now["state"] == "running")

    def await_process(self, name):
        """The process whose id a script or a gate wrote to this file beside the repository."""
        path = self.top / name
        return psutil.Process(int(until(lambda: path.exists() and path.read_text(), name)))

    def at_terminal(self, *arguments, typed, code=0):
        """Run the command with a terminal for its input, on which `typed` is entered."""
        keyboard, terminal = os.openpty()
        os.write(keyboard, f"{typed}\n".encode())
        try:
            return self.cli(*arguments, stdin=terminal, code=code)
        finally:
            os.close(keyboard)
            os.close(terminal)

    def approve_plan(self, work, *flags, code=0):
        typed = self.json("plan", "show", work["id"])["sha256"][:8]
        return self.at_terminal("plan", "approve", work["id"], *flags, typed=typed, code=code)
