"""The files that an `apply_patch` patch touches."""

from devplane.hookclient.engine.model import Call

MARKERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


def edits(patch: object, folder: str = "") -> list[Call]:
    """An edit for each file. A patch that names none is an edit that no rule can grant."""
    parts = patch.values() if isinstance(patch, dict) else [patch]
    lines = [line.strip() for part in parts for line in str(part).split("\n")]
    calls = []
    for line in dict.fromkeys(line for line in lines if line.startswith(MARKERS)):
        path = line.partition(":")[2].strip()
        parameters: dict[str, object] = {
            "file_path": f"{folder}/{path}" if folder and path[:1] not in "/" else path
        }
        calls += creation(parameters) if line.startswith(MARKERS[0]) else [Call("Edit", parameters)]
    return calls or [Call("Edit", {})]


def creation(parameters: dict[str, object]) -> list[Call]:
    """These vendors count a new file as an edit, and Claude Code's rules as a write."""
    return [Call("Edit", parameters), Call("Write", parameters)]


def shell(parameters: dict[str, object]) -> list[Call]:
    """A shell command, and any patch in it, which the agent applies without a shell."""
    call = Call("Bash", parameters)
    before, begins, _ = call.text("command").partition("*** Begin Patch")
    if not begins or "applypatch" not in before.replace("_", ""):
        return [call]
    first = before.partition("&&")[0].strip()
    folder = first[3:].strip().strip("'\"") if first.startswith("cd ") else ""
    return [call, *edits(call.text("command"), folder)]
