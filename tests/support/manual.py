"""The examples of a release's manual, typed. `python tests/support/manual.py NAME SOURCE DEVPLANE`
records how that release answered: SOURCE is its checkout, and DEVPLANE its installed command.
"""

import json
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from devplane.ops.demo.scene import agent_command
from support import interface, release
from support.api import Api
from support.github import GitHub
from support.machine import Machine, until
from support.vendors import VENDORS, Agent

RECORD = "manual.json"
FENCE = re.compile(r"^```(sh|toml)\n(.*?)^```$", re.M | re.S)
# Beside the names and types of its fields, a script relies on the values of these.
STEADY = ("ok", "phase", "verified", "stale", "verdict", "rule", "approved", "kind", "revision")
STARTS_WORK = re.compile(r"devplane (work start|dispatch) ")
BUILD = [{"write": "made", "text": "1"}, {"run": "sh own-file.sh"}]
SCRIPTS = {
    "builds": {"turns": [BUILD, [{"say": "More."}]], "reloaded": [BUILD]},
    "idles": {"turns": [], "reloaded": [BUILD]},
    "asks": {"turns": [[{"run": f"make {each}"} for each in "abc"] + BUILD], "reloaded": [BUILD]},
    "plans": {
        "turns": [[{"say": "1. Add `made`.\nOPEN QUESTION: Why?"}]],
        "reloaded": [[{"say": "1. Add `made`."}]],
    },
}
# What the examples call `npm test`. It also holds the variables that a gate is promised.
NPM = '[ -f made ] && [ -n "$DEVPLANE_WORK_ID" ] && [ "$DEVPLANE_PORT_BASE" -ge 20000 ] &&\n'
NPM += '[ "$DEVPLANE_PORT_COUNT" = 20 ]'
PROJECT = """
[project]
name = "shop"
base_branch = "main"
default_agent = "builds"
[workspace]
setup = "true"
teardown = "true"
include = ["local.cfg"]
[spec]
open_questions = ["TBD"]
[plan]
inspect = ["make -n"]
[transcripts]
keep = true
[gates]
check = ["sh npm.sh"]
timeout = "1h30m"
on_fail = "feedback"
max_feedback_rounds = 0
sandbox = false
withhold = ["*.key"]
named.repro = { run = ["false"], expect = "fail", timeout = 30 }
[budget]
max_turns = 100
max_runtime = "10m"
default_usd = 5
quick_usd = 1
chore_usd = 1.5
bug_usd = 2
feature_usd = 3
[pipelines.feature]
steps = [
  { role = "build", gate = "check", plan = false },
  { role = "review", agent = "idles", prompt = "review",
    findings = { back_to = "build", max = 2, only = ["critical"] } },
  { human = "merge" },
]
[policy]
never_auto = ["Bash(rm -rf *)", "Read(.env)"]
always_ask = ["Bash(git push *)"]
auto_allow = ["Bash(npm test *)", "Edit(src/**)", "Edit(made)", "Bash(sh own-file.sh)"]
max_parallel_runs = 4
stall_timeout = "10m"
[privacy]
observe = true
store = true
export = "metadata"
remote = true
actions = true
withhold = ["output", "findings"]
sensitive = ["payroll/"]
"""
MACHINE = """
[retention]
days = 90
[sandbox]
backend = "auto"
image = ""
mounts = ["~/.pyenv"]
env = { CI = "1" }
agent_env = ["MINE"]
gates = false
"""
# A rule, and a command that the pages say it covers or passes.
RULES = {
    "Bash(rm -rf *)": [
        *("rm -fr a", "rm a --force --recursive", "RM -rf a", "bash -c 'rm -rf a'"),
        *("find . -name a -exec rm -rf {} +", "uv run rm -rf a", "pnpm -r exec rm -rf a"),
        *(r"$'\x72m' -rf a", "{rm,-rf,a}", "F=-rf; rm $F a", "$PYTHON -m pytest"),
        *('eval "$(pyenv init -)"', 'git commit -m "rm -rf a"', "rm $FLAGS a"),
    ],
    "Bash(sudo *)": ["/usr/bin/sudo ls"],
    "Bash(/usr/bin/wget *)": ["wget a"],
    "Bash(git push *)": ["git -C app push", "git $ACTION"],
    "Bash(kubectl delete *)": ["kubectl -n prod delete pod a"],
    "Bash(curl * | sh)": ["ls && curl -s a | sudo sh"],
    "Bash(echo * > /etc/*)": ["echo a >/etc/motd"],
    "Read(.env)": ["tar czf a.tgz .env", "echo a > .env", "cat .e*", "grep -r key ."],
    "Edit(uv.lock)": ["truncate -s0 uv.lock", "(echo) > uv.lock"],
    "Read(/docs/**)": ["cat docs/a.md"],
}
OTHER_CALLS = [
    *("npm test", "npm test | tail -5", "npm test && npm run build", "npm test > out.log"),
    *("npm test $(date)", "cat ~/.devplane/policy.toml", "echo >> devplane.toml"),
    *("devplane trust", "devplane trust --dry-run", "devplane work apply w-1", "devplane ls"),
    *("devplane work finish --force w-1", "devplane work finish w-1", "devplane stop"),
    *("devplane service install", "devplane memory add a", "devplane say w-1 a"),
]


def examples(source):
    """Each `devplane` line and each configuration that the pages set apart as code."""
    pages = [source / "README.md", *sorted(source.glob("docs/*.md"))]
    blocks = [block for page in pages for block in FENCE.findall(page.read_text("utf-8"))]
    lines = (line for kind, text in blocks if kind == "sh" for line in text.splitlines())
    bare = (line.partition("  #")[0].strip() for line in lines)
    return {
        "lines": sorted({line for line in bare if re.match(r"(devplane|curl)\b", line)}),
        "files": [text for kind, text in blocks if kind == "toml"],
    }


class Reader:
    """Types lines, and keeps what a script could rely on in each answer."""

    def __init__(self, machine, as_json):
        self.machine, self.as_json, self.answers, self.id = machine, as_json, {}, ""
        for name in ("systemctl", "launchctl", "xdg-open", "open"):
            (machine.top / "guard" / name).symlink_to(shutil.which("false"))
        machine.env["PATH"] += f":{machine.program.parent}"
        for name, script in SCRIPTS.items():
            (path := machine.repo / f".{name}.json").write_text(json.dumps(script))
            machine.agent(name, agent_command(path))
        machine.write("own-file.sh", 'touch "$DEVPLANE_WORK_ID"\n')
        machine.write("npm.sh", NPM)
        machine.write(".gitignore", "local.cfg\n.env\n")
        machine.write("SPEC.md", "- [ ] One\n")
        machine.write("local.cfg", "")
        machine.write(".env", "")

    def settle_in(self, more=""):
        self.machine.write("devplane.toml", PROJECT + more)
        self.machine.commit()
        self.machine.cli("trust", "--yes")

    def __call__(self, line, real=None, agent="builds", **options):
        """`real` is what has to be typed here instead. ID is the latest piece of work's."""
        typed = (real or line).replace(" ID", f" {self.id}")
        if STARTS_WORK.match(typed):
            typed += f" --agent {agent}"
        if re.search(r" (>|&&) |^curl|^eval", typed) and " explain " not in typed:
            done = self.machine.run("bash", "-c", typed, code=None, **options)
        else:
            words = shlex.split(typed)[1:]
            at = words.index("--") if "--" in words else len(words)
            words[at:at] = ["--json"] * self.as_json
            run = self.machine.at_terminal if "typed" in options else self.machine.cli
            done = run(*words, code=None, **options)
        if STARTS_WORK.match(typed):
            self.id = self.machine.json("work", "list")[0]["id"]
        is_json = self.as_json and done.stdout.startswith(("{", "["))
        self.note(line, done.returncode, json.loads(done.stdout) if is_json else None)

    def each(self, *lines):
        for line in lines:
            self(line)

    def note(self, line, code, value):
        while line in self.answers:
            line += " "
        steady = {k: v for k, v in value.items() if k in STEADY} if isinstance(value, dict) else {}
        facts = {f"exit {code}", *(f"{k} = {v}" for k, v in steady.items())}
        self.answers[line] = sorted(facts | set(interface.fields_of("", value)))

    def first(self, *command, **like):
        def found():
            return [each for each in self.machine.json(*command) if like.items() <= each.items()]

        return until(found)[0]["id"]


def pages(type_):
    """What the README and the pages lead with."""
    machine = type_.machine
    type_("devplane init > devplane.toml")
    type_.settle_in()
    type_("devplane connect claude", typed="y")
    type_("devplane trust .", typed="y")
    type_.each("devplane start", 'devplane work start "fix the test" --accept-edits --wait')
    type_.each(
        "devplane work diff ID", "devplane brief ID", 'devplane memory add "use pnpm, not npm"'
    )
    type_("devplane work apply ID && devplane work finish ID")
    machine.git("rm", "-q", "made")
    machine.commit()
    type_("devplane work start red --wait", agent="idles")
    type_("devplane work handoff ID --agent codex", "devplane work handoff ID --agent builds")
    type_.each("devplane work show ID --wait", "devplane work apply ID")
    type_('devplane work start "move the cache to SQLite" --plan --wait', agent="plans")
    type_.each('devplane plan answer ID 1 "Because" --wait', "devplane plan show ID")
    sha = machine.json("plan", "show", type_.id)["sha256"]
    type_("devplane plan approve ID --wait", typed=sha[:8])
    with Agent(machine, "claude") as agent:
        agent.shell("git push origin main; rm -rf a")
    type_.each(
        "devplane",
        "devplane inbox",
        "devplane open",
        "devplane audit",
        "devplane audit --project . --verdict deny --since 2d push",
        "devplane explain 'git push origin main'",
        "devplane explain --tool Read .env",
        """devplane explain --tool Read --input '{"file_path": ".env"}'""",
        "devplane explain --replay",
        "devplane privacy scan",
        "devplane privacy audit",
        "devplane doctor",
        "devplane service install --dry-run",
        "devplane service install",
        "devplane service status",
        "devplane service uninstall",
        "devplane uninstall --dry-run",
    )
    token = '-H @<(echo "Authorization: Bearer $(cat ~/.devplane/token)")'
    url = machine.json("start")["url"]
    type_(f"curl {token} http://127.0.0.1:47831/api/inbox", f"curl -f {token} {url}/api/inbox")
    type_("devplane uninstall", typed="y")


def sandbox(type_):
    (type_.machine.home / ".pyenv").mkdir()
    (type_.machine.state / "policy.toml").write_text(MACHINE)
    type_.machine.write("agent.py", Path(shlex.split(agent_command(Path()))[-2]).read_text())
    type_.machine.agent("inside", "/usr/bin/python3 agent.py .builds.json")
    type_.settle_in()
    type_.each("devplane check", "devplane sandbox status", "devplane verify")
    type_("devplane verify -- npm test", "devplane verify -- test -f npm.sh")
    type_.each("devplane verify repro", "devplane verify --timeout 5 -- true")
    type_.each("devplane verify nothing", "devplane sandbox runs", "devplane sandbox pull")
    type_('devplane work start "fix the test" --sandbox --wait', agent="inside")
    type_("devplane work apply ID")


def pull_requests(type_):
    github = GitHub(type_.machine)
    for _ in range(12):
        github.add_issue("An issue", "Its body", labels=["devplane:ready"])
    type_.settle_in('[github]\npull_request = true\ndraft = true\nready_label = "devplane:ready"\n')
    type_.machine.git("push", "-q", "origin", "main")
    try:
        type_.each("devplane issues", "devplane issues --ready --limit 2")
        type_("devplane work start --issue 12 --wait")
        type_.each("devplane prs", "devplane prs -n 1", "devplane work retry ID")
    finally:
        type_.machine.cli("stop")
        github.shutdown()


def rules(type_):
    type_.settle_in()
    for command in OTHER_CALLS:
        type_(f"devplane explain {shlex.quote(command)}")
    for rule, commands in RULES.items():
        type_.machine.configure(policy={"never_auto": [rule]})
        for command in commands:
            type_(f"devplane explain {shlex.quote(command)}")
    type_.machine.write("settings.json", '{"permissions": {"deny": ["Write(.env)"]}}')
    type_.each("devplane rules import settings.json", "devplane trust --dry-run")
    type_.each("devplane check devplane.toml", "devplane trust --revoke", "devplane init .")
    type_.each("devplane plan begin .", "devplane explain 'touch a'", "devplane plan end .")
    for vendor, variable in zip(VENDORS, SETTINGS_HOMES, strict=True):
        moved = {variable: str(type_.machine.top / vendor), "NO_COLOR": "1"}
        type_(f"devplane connect {vendor} -y --no-telemetry --brief", env=moved)
        written = (type_.machine.top / vendor).rglob("*.json")
        type_.answers[variable] = [f"holds {each.name}" for each in written]
        type_(f"devplane connect {vendor} --yes --no-brief", env=moved)
        type_(f"devplane disconnect {vendor}", env=moved)
    for shell in ("bash", "zsh", "fish"):
        type_(f"devplane completion {shell}")
    type_("devplane service install --dry-run --manager launchd")
    elsewhere = {"DEVPLANE_HOME": str(type_.machine.top / "state")}
    type_("devplane memory add elsewhere", env=elsewhere)
    notes = type_.machine.top.glob("state/memory/*/*")
    type_.answers["DEVPLANE_HOME"] = ["holds a note" for _ in notes]


def reference(type_):
    """The commands and flags that only the tables and the list of commands have."""
    machine = type_.machine
    type_.settle_in()
    type_("devplane work start red --wait", agent="idles")
    type_.each("devplane snooze ID", "devplane snooze ID 30m", "devplane snooze ID --for 2d")
    type_.each("devplane inbox --all", "devplane snooze ID 0", "devplane dismiss ID")
    type_.each("devplane work approve ID", "devplane work verify ID")
    type_.each("devplane work retry ID --wait", "devplane work verify ID --base-tests")
    type_.each("devplane say ID more --wait", "devplane tail ID", "devplane work export ID")
    Path(machine.json("work", "show", type_.id)["worktree"], "mine").touch()
    type_.each("devplane work show ID", "devplane work apply ID", "devplane work verify ID")
    type_.each("devplane work finish ID", "devplane work approve ID")
    type_("devplane work finish ID --force")
    type_("devplane work start big --kind feature --spec SPEC.md --wait")
    type_.each("devplane work approve ID --wait", "devplane show ID", "devplane work list")
    type_("devplane work start ask --kind bug", agent="asks")
    for step, answer in zip("abc", ("deny", "--deny", "--allow"), strict=True):
        item = type_.first("inbox", subject=f"make {step}")
        type_(f"devplane decide ID {answer}", f"devplane decide {item} {answer}")
    type_.each("devplane work show ID --wait", "devplane work cancel ID")
    type_.each("devplane work resume ID --wait", "devplane audit --work ID -n 2 -s make")
    type_.each("devplane audit --vendor asks --until 2100-01-01 --since today --grep make")
    type_.each(
        "devplane audit --data", "devplane ls -a", "devplane agents", "devplane open --print"
    )
    type_.each(
        "devplane memory add goal --about ID --kind goal --for 7d", "devplane memory list ID"
    )
    type_.each("devplane memory add next --kind next --ttl 2h", "devplane brief show ID")
    note = type_.first("memory", "list")
    type_("devplane memory correct ID b --reason c", f"devplane memory correct {note} b --reason c")
    type_("devplane memory forget ID", f"devplane memory forget {note}")
    type_.each("devplane brief feedback too_broad ID --note why", "devplane brief")
    _routes(type_)
    type_("devplane dispatch prompt --accept-edits --wait")
    type_.each("devplane work approve ID", "devplane work apply ID --force")
    type_("devplane work start plan --plan --wait", agent="plans")
    type_('devplane plan revise ID "Shorter" --wait')
    type_("devplane plan edit ID --file -", stdin="1. Less.\n")
    type_.each("devplane plan diff ID", "devplane plan diff ID 1 3", "devplane work approve ID")
    type_.each("devplane plan show ID --revision 1", "devplane plan export ID --revision 2 -o ../p")
    type_.each("devplane plan critique ID --agent idles --timeout 5", "devplane work cancel ID")
    type_.each("devplane privacy scan .env", "devplane work show w-none", "devplane nothing")
    type_.each("devplane stop", "devplane doctor", "devplane uninstall --yes")


def _routes(type_):
    """Each parameter, and each kind of failure. `interface` holds the routes themselves."""
    api, work = Api(type_.machine), "/api/work/ID"
    start = {"repository": str(type_.machine.repo), "title": "a", "agent": "idles"}
    more = {"kind": "chore", "spec": "SPEC.md", "plan": False, "accept_edits": True}
    filters = "limit=5&q=make&verdict=deny&verdict=allow&vendor=asks&work=ID&since=0&until=9e9"
    for method, path, body, headers in [
        ("GET", "/healthz?challenge=abcdef0123456789", None, {"Authorization": None}),
        ("GET", "/api/inbox?snoozed=1", None, {}),
        ("GET", f"/api/decisions?{filters}", None, {}),
        ("GET", f"{work}/events?limit=2&after=0", None, {}),
        ("GET", f"{work}/events?before=1000000", None, {}),
        ("GET", "/api/spend?days=1", None, {}),
        ("GET", f"{work}/plan", None, {}),
        ("GET", "/api/inbox", None, {"Authorization": None}),
        ("GET", "/api/inbox", None, {"Origin": "http://example.invalid"}),
        ("PUT", "/api/inbox", None, {}),
        ("POST", f"{work}/approve", {"serial": 0}, {}),
        ("POST", f"{work}/say", {"unknown": 1}, {}),
        ("POST", "/api/inbox/ID/snooze", {"seconds": 60, "kind": "ready_for_review"}, {}),
        ("POST", "/api/work", start | more | {"key": "0123abcd"}, {}),
    ]:
        status, answer = api.call(method, path.replace("ID", type_.id), body, **headers)
        if path == "/api/work":  # how far it has got is a matter of timing
            answer["phase"] = type_.machine.show(answer, "--wait", code=None)["phase"]
        type_.note(f"{method} {path}", status, answer)


SETTINGS_HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")
TOURS = {each.__name__: each for each in (pages, sandbox, pull_requests, rules, reference)}


def answers(machine, tour, form):
    TOURS[tour](reader := Reader(machine, as_json=form == "json"))
    return reader.answers


def record(name, source, program):
    recorded = examples(Path(source)) | {"text": {}, "json": {}}
    for form in ("text", "json"):
        for tour in TOURS:
            with tempfile.TemporaryDirectory() as top:
                machine = Machine(Path(top))
                machine.program, machine.is_warm = Path(program).absolute(), False
                try:
                    recorded[form][tour] = answers(machine, tour, form)
                finally:
                    machine.cli("stop")
    (release.RELEASES / name / RECORD).write_text(json.dumps(recorded, indent=0) + "\n")


if __name__ == "__main__":
    record(*sys.argv[1:])
