"""A project's run, and the person who works on in it meanwhile."""

from support.night.tasks import CHECKLIST, NAMES, PAIRS, task_id


class Evening:
    """`machine.repo` is the project, and `machine.env` the shell that the person has there."""

    def __init__(self, machine, project):
        self.machine, self.project = machine, project
        self.commits, self.unsaved = [], {}

    def prepare(self):
        machine = self.machine
        machine.write(self.project.file, CHECKLIST)
        machine.git("add", "-A")
        machine.git("commit", "-q", "--no-verify", "-m", "Plan the night")
        self.first_commit = machine.git("rev-parse", "HEAD")
        machine.cli("trust", "--yes")
        edited = self.project.edited
        self.unsaved = {edited: (machine.repo / edited).read_text(), "untracked.txt": ""}
        self.edit()

    def start(self, agents, limited, random):
        """Deals the tasks out. Rivals are two of `agents`, or the only one twice."""
        rest = [name for name in NAMES if name not in (*PAIRS, "limited", "rivals")]
        agents = random.sample(agents, len(agents))
        self._run(PAIRS, agents[0])
        for place, agent in enumerate(others := agents[1:] or agents):
            self._run(rest[place :: len(others)], agent)
        self._run(["limited"], limited)
        self._run(["rivals"], *(agents * 2)[:2])

    def _run(self, names, *agents):
        options = [word for agent in agents for word in ("--agent", agent)]
        options += ["--only", ",".join(map(task_id, names)), "--unattended", "--land"]
        self.machine.cli("run", self.project.file, *options)

    def edit(self):
        for name in self.unsaved:
            self.unsaved[name] += f"Not committed, after {len(self.commits)} commits\n"
            self.machine.write(name, self.unsaved[name])

    def commit(self):
        """Git refuses for as long as a landing holds its lock."""
        name = f"person{len(self.commits)}.txt"
        self.machine.write(name, "mine\n")
        for command in (["add", name], ["commit", "--no-verify", "-qm", name, "--", name]):
            if self.machine.run("git", *command, code=None).returncode:
                return
        self.commits.append(name)
