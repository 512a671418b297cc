"""The real Claude Code in a terminal, where a person answers its prompts."""

import contextlib
import json
import os
import re
import subprocess
import termios
import threading

from support.machine import until

ESCAPES = re.compile(r"\x1b\[[0-9;?<>=]*[ -/]*[@-~]|\s")


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, machine, prompt):
        known = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [machine.env["ANTHROPIC_API_KEY"][-20:]]},
            "projects": {str(machine.repo): {"hasTrustDialogAccepted": True}},
        }
        (machine.home / ".claude.json").write_text(json.dumps(known))
        self._keyboard, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (50, 120))
        quiet = {"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1", "TERM": "xterm"}
        self._process = subprocess.Popen(
            ["claude", "--permission-mode", "default", prompt],
            **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
            cwd=machine.repo,
            env=machine.env | quiet,
            start_new_session=True,
        )
        os.close(terminal)
        self._shown = b""
        threading.Thread(target=self._read, daemon=True).start()

    def __exit__(self, *_):
        print(ESCAPES.sub("", self._shown.decode(errors="replace"))[-2_000:])  # for a failure
        self._process.kill()
        self._process.wait()
        os.close(self._keyboard)

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._keyboard, 65_536):
                self._shown += data

    def has_shown(self, text):
        """Spaces are drawn as moves of the cursor, so they are not compared."""
        return ESCAPES.sub("", text) in ESCAPES.sub("", self._shown.decode(errors="replace"))

    def awaits(self, text):
        until(lambda: self.has_shown(text), text)

    def press(self, *keys):
        """Each once the screen has answered the last, since keys sent together are a paste."""
        for key in keys:
            before = len(self._shown)
            os.write(self._keyboard, key.encode())
            until(lambda before=before: len(self._shown) > before, f"an answer to {key!r}")

    def press_until(self, key, condition):
        """A prompt ignores keys for a moment after it opens."""
        until(lambda: condition() or (os.write(self._keyboard, key.encode()) and False))
