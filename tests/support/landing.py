"""A project in which pieces of work can be green alone and red together."""

import json

# Every name under uses/ must exist under api/.
CHECK = """\
git rev-parse HEAD^{{tree}} >> {top}/runs
[ ! -e {top}/hook ] || . {top}/hook
for n in $(ls uses); do test -f api/$n || {{ echo "FAILED uses/$n::test_$n - gone"; exit 1; }}; done
"""
RENAME, USE_OLD = "mv api/old api/new", "touch uses/old"


def create(machine, rounds=2, **tables):
    for name in ("api/old", "api/kept", "uses/kept", "list", "notes"):
        machine.write(name, "one\n")
    machine.write(".gitignore", "*.db\n")
    gates = {"check": [CHECK.format(top=machine.top)], "max_feedback_rounds": rounds}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]}, **tables)


def piece(machine, line, *repairs, title="do it", flags=("--wait",), **options):
    """Work whose agent runs `line`, and one of `repairs` each time that it is prompted again."""
    name = f"agent{len(list(machine.top.glob('agent*.json')))}"
    turns = []
    for number, each in enumerate([line, *repairs]):
        (file := machine.top / f"{name}-{number}.sh").write_text(each)
        turns.append([{"run": f'echo "$PROMPT" > {machine.top}/told; sh {file}'}])
    machine.script(*turns[:1], name=name, reloaded=turns[1:])
    return machine.work(*flags, title=title, agent=name, **options)


def land(machine, *works, code=0):
    return machine.json("work", "land", *(work["id"] for work in works), "--wait", code=code)


def outcomes(works):
    return [work["outcome"] for work in works]


def runs(machine):
    """The trees that were checked since the last call."""
    trees = (log := machine.top / "runs").read_text().split()
    log.write_text("")
    return trees


def in_each_check(machine, line):
    (machine.top / "hook").write_text(line)


def person_commits(machine, line):
    machine.run("sh", "-c", line)
    machine.commit()


def queue(machine):
    return [(each["state"], each["reason"]) for each in machine.json("work", "queue")]


def file_on(machine, name, branch="main"):
    done = machine.run("git", "show", f"{branch}:{name}", code=None)
    return None if done.returncode else done.stdout


def told_of(machine, work):
    return json.dumps(machine.json("tail", work["id"]))
