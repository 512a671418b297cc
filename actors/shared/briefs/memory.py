"""What a person has asked to be remembered. One file each, so that removing it erases it."""

import contextlib
import json
import secrets
import time
from pathlib import Path

from msgspec import convert, to_builtins
from msgspec.structs import replace

from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.system.stamps import read_cache
from devplane.actors.shared.system.text import bounded, harmless
from devplane.hookclient.engine.datapolicy import EXPORT, STORE, DataPolicy, judge
from devplane.hookclient.engine.model import ALLOW, DENY, Verdict
from devplane.hookclient.rulecache import name_for
from devplane.hookclient.secrets import find
from devplane.schemas.briefs import Memory, MemoryKind
from devplane.schemas.errors import AmbiguousError, UserError
from devplane.schemas.layout import Layout

MAX_TEXT, MAX_REASON, MAX_ITEMS = 2_000, 300, 500
FEEDBACK_SECONDS = 14 * 86_400


def _path(item: Memory, home: Layout) -> Path:
    return home.memory / name_for(item.project) / f"{item.id}.json"


def stored(home: Layout, project: str | None = None) -> list[Memory]:
    """Oldest first. Whatever has expired is erased on the way."""
    found = []
    for path in home.memory.glob(f"{'*' if project is None else name_for(project)}/*.json"):
        with contextlib.suppress(ValueError, OSError):
            item = convert(read_cache(path), Memory)
            if item.expires_at is None or item.expires_at > time.time():
                found.append(item)
            else:
                home.remove(path)
    return sorted(found, key=lambda item: (item.at, item.id))


def visible(items: list[Memory], policy: DataPolicy) -> list[Memory]:
    """Feedback always counts, but its note is content."""
    shown = [each for each in items if judge(policy, EXPORT, "memory", each.text).verdict == ALLOW]
    if judge(policy, EXPORT, "feedback").verdict == ALLOW:
        return shown
    return [replace(each, text="") if each.category else each for each in shown]


def find_visible(prefix: str, home: Layout) -> Memory:
    start = prefix if prefix.startswith("m-") else f"m-{prefix}"
    named = [each for each in stored(home) if start != "m-" and each.id.startswith(start)]
    found = [each for each in named if visible([each], datapolicy.policy_of(each.project, home))]
    if len(found) > 1:
        raise AmbiguousError(prefix, [each.id for each in found])
    if not found:
        raise UserError(
            f"no visible memory has the id {prefix!r}; `devplane memory list` shows those that "
            "are. Verdicts, approvals and the records of work are not memory, and cannot be "
            "changed."
        )
    return found[0]


def _judge_text(text: str, project: str, home: Layout) -> Verdict:
    if len(text) > MAX_TEXT:
        raise UserError(f"a memory holds at most {MAX_TEXT:,} characters. Shorten it.")
    verdict = judge(datapolicy.policy_of(project, home), STORE, "memory", text)
    if verdict.verdict == ALLOW and find(text):
        return Verdict(DENY, "builtin:secret", "it seems to hold a secret")
    return verdict


def _clean(text: str, project: str, home: Layout) -> str:
    verdict = _judge_text(text, project, home)
    if verdict.rule == "builtin:secret":
        datapolicy.log(verdict, STORE, "storing this memory", project, home)
        raise UserError("this seems to hold a secret, so it was not stored. Leave the value out.")
    datapolicy.require(verdict, STORE, "storing this memory", project, home)
    if not text.strip():
        raise UserError("say what to remember")
    return harmless(text.replace("\r\n", "\n").strip())


def _log(verb: str, item: Memory, reason: str, home: Layout) -> None:
    """The log outlives the item, so it never holds its text."""
    verdict = Verdict(ALLOW, "privacy.store", reason)
    subject = f"memory {verb} {item.id}"
    datapolicy.log(verdict, STORE, subject, item.project, home, key=secrets.token_hex(16))


def _create(item: Memory, home: Layout) -> Memory:
    if len(stored(home, item.project)) >= MAX_ITEMS:
        raise UserError(
            f"a repository has room for {MAX_ITEMS} items. `devplane memory forget` frees one."
        )
    home.write(_path(item, home), json.dumps(to_builtins(item)).encode())
    _log("add", item, f"a {item.category or item.kind} item, which stays on this machine", home)
    return item


def _new(project: str, about: str, kind: MemoryKind, text: str, seconds: float | None) -> Memory:
    now = time.time()
    expires_at = None if seconds is None else now + seconds
    return Memory(f"m-{secrets.token_hex(4)}", now, project, about, kind, text, "", expires_at)


def add(
    project: str, about: str, kind: MemoryKind, text: str, seconds: float | None, home: Layout
) -> Memory:
    return _create(_new(project, about, kind, _clean(text, project, home), seconds), home)


def add_feedback(
    project: str, about: str, category: str, note: str, home: Layout
) -> tuple[Memory, str]:
    """Also returns why the note was left out, if it was."""
    datapolicy.require(_judge_text("", project, home), STORE, "storing feedback", project, home)
    verdict = _judge_text(note, project, home)
    if note and category == "too_sensitive":
        verdict = Verdict(DENY, "builtin:secret", "it would repeat what was too sensitive")
    if verdict.verdict == DENY:
        datapolicy.log(verdict, STORE, "a feedback note", project, home)
    text = harmless(note.strip()) if verdict.verdict == ALLOW else ""
    item = replace(_new(project, about, "feedback", text, FEEDBACK_SECONDS), category=category)
    return _create(item, home), verdict.reason if verdict.verdict == DENY else ""


def correct(item: Memory, text: str, reason: str, home: Layout) -> Memory:
    if not reason.strip():
        raise UserError("a correction needs a reason, which goes in the log. Give it in --reason.")
    if item.category == "too_sensitive":
        raise UserError(
            "this feedback takes no note, which would repeat what was too sensitive. To take it "
            f"back: devplane memory forget {item.id}"
        )
    item = replace(item, text=_clean(text, item.project, home), corrected_at=time.time())
    reason = bounded(_clean(reason, item.project, home), MAX_REASON)
    home.write(_path(item, home), json.dumps(to_builtins(item)).encode())
    _log("correct", item, reason, home)
    return item


def forget(item: Memory, home: Layout) -> None:
    home.remove(_path(item, home))
    _log("forget", item, "it was erased on request", home)
