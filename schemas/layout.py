"""The names of the files in Devplane's state folder, and the way to write them."""

import shlex
from pathlib import Path

from devplane.schemas import stores


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.token = root / "token"
        self.broker_key = root / "broker.key"
        self.database = root / "devplane.db"
        self.machine_policy = root / "policy.toml"
        self.agents = root / "agents.toml"
        self.launcher = root / "hook.sh"
        self.stand_in = root / "hook-broken.sh"
        self.hook_socket = root / "hook.sock"
        self.journal = root / "accepted-decisions.jsonl"
        self.otlp_port = root / "otlp-port"
        self.connections = root / "connections.json"
        self.plans = root / "plans"
        self.memory = root / "memory"
        self.evidence = root / "evidence"
        self.checkouts = root / "checkouts"
        self.snoozes = root / "snoozed"
        self.roster = root / "cache/claude-agents.json"
        self.examination = root / "cache/checks.json"
        self.compared = root / "cache/compared.json"
        self.notified = root / "run/notified.json"
        self.runs_seen = root / "run/runs-seen.json"
        self.port_trouble = root / "run/otlp-port.error"
        self.listening = root / "run/otlp-listening"
        self.prompts = root / "run/prompts"
        self.logs = root / "logs"
        self.status = root / "run/daemon.json"
        self.supervisor_lock = root / "run/supervisor.lock"
        self.family_lock = root / "run/processes.lock"
        self.control_lock = root / "run/control.lock"
        # Beside the state folder, which agents may not touch.
        self.worktrees = root.with_name(root.name + "-worktrees")
        self.kept = self.worktrees / ".kept"
        # Not hidden: servers and linters pass over any path that has a hidden folder in it.
        self.rooms = root.with_name(root.name.lstrip(".") + "-checkouts")

    def write(self, path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
        stores.write(str(self.root), str(path), data, mode, durable)

    def open(self, path: Path, flags: int) -> int:
        return stores.open_file(str(self.root), str(path), flags)

    def make_folder(self, path: Path) -> None:
        stores.make_folder(str(self.root), str(path))

    def remove(self, path: Path) -> None:
        stores.remove(str(self.root), str(path))

    def launcher_targets(self) -> list[Path]:
        """The interpreter and the entry file that the launcher names."""
        words = shlex.split(self.launcher.read_text("utf-8", "surrogateescape"), comments=True)
        named = [word for word in words if word.startswith(("devplane_python=", "devplane_entry="))]
        return [Path(word.partition("=")[2]) for word in named]

    def log(self, actor: str) -> Path:
        return self.logs / f"{actor}.log"

    def landing_lock(self, queue_id: str) -> Path:
        return self.root / f"run/{queue_id}.lock"

    def work(self, work_id: str) -> Path:
        """Files for one piece of work that its agent must not bend."""
        return self.root / "work" / work_id
