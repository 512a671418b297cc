"""Showing one notification. Its text is only ever an argument, never part of a script."""

import asyncio
import contextlib
import html
import shutil
import sys

SHOW_SECONDS = 5
APPLESCRIPT = (
    "on run argv",
    "display notification (item 3 of argv) with title (item 2 of argv)",
    "end run",
)


def _line(text: str, limit: int) -> str:
    line = "".join(each if each.isprintable() else " " for each in text[: limit * 2]).strip()
    return line if len(line) <= limit else line[: limit - 1] + "…"


def command(title: str, body: str, critical: bool, platform: str = sys.platform) -> list[str]:
    title, body = _line(title, 80), _line(body, 200)
    if platform == "darwin":  # the first argument ends osascript's own options
        return [
            "osascript",
            *(part for line in APPLESCRIPT for part in ("-e", line)),
            "devplane",
            title,
            body,
        ]
    # notify-send reads backslash escapes in a body, and the desktop then reads markup.
    body = html.escape(body, quote=False).replace("\\", "\\\\")
    urgency = "critical" if critical else "normal"
    return ["notify-send", "--app-name=Devplane", f"--urgency={urgency}", "--", title, body]


async def show(title: str, body: str, critical: bool) -> None:
    """With no desktop, nothing happens."""
    argv, quiet = command(title, body, critical), asyncio.subprocess.DEVNULL
    if not shutil.which(argv[0]):
        return
    with contextlib.suppress(OSError):
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=quiet, stdout=quiet, stderr=quiet
        )
        try:
            await asyncio.wait_for(process.wait(), SHOW_SECONDS)
        finally:
            if process.returncode is None:
                process.kill()
