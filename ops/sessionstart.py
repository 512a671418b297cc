"""The opt-in SessionStart hook, which hands a new session its repository's brief.

Run as `python -I -m devplane.ops.sessionstart STATE VENDOR`. On any error it says nothing.
"""

import contextlib
import json
import os
import sys
from pathlib import Path

MAX_INPUT = 1_000_000


def context_for(state: str, payload: dict[str, str]) -> str:
    from devplane.actors.shared.briefs import export, text
    from devplane.actors.shared.briefs.subjects import Records
    from devplane.actors.shared.records.database import reading
    from devplane.schemas.layout import Layout

    # A driven agent is briefed in its prompt, and a resumed one knows where it was.
    if os.environ.get("DEVPLANE_WORK_ID") or payload.get("source") == "resume":
        return ""
    home = Layout(Path(state))
    with reading(home.database) as reader:
        records = Records(reader, home)
        brief = export.of(records.find(None, Path(payload["cwd"])), records, "a new session")
    has_news = brief.goal or brief.changed_paths or brief.last_failure or brief.memory
    return text.for_agent(brief) if has_news else ""


def main() -> None:
    with contextlib.suppress(Exception):
        state, vendor = sys.argv[1:]
        if context := context_for(state, json.loads(sys.stdin.buffer.read(MAX_INPUT))):
            said = {"additionalContext": context}
            wrapped = {"hookSpecificOutput": {"hookEventName": "SessionStart", **said}}
            print(json.dumps(said if vendor == "copilot" else wrapped))


if __name__ == "__main__":
    main()
