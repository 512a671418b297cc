"""The slow path: parse and compile a rule file, and keep its last good version."""

import hashlib
import json
import re
from contextlib import suppress

from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.datapolicy import UNREADABLE
from devplane.hookclient.engine.model import ASK, MACHINE, VENDOR, Loaded, Policy
from devplane.hookclient.system import keep, read_file
from devplane.schemas import config
from devplane.schemas.text import decode
from devplane.schemas.toml_reader import ConfigError, Document, Problem


def build(path: str, kind: str, data: bytes, state: str) -> Loaded:
    if kind == VENDOR:
        return _vendor_rules(path, data)
    try:
        document = Document(data, path)
        model = (
            document.read(config.MachinePolicy) if kind == MACHINE else document.read(config.Config)
        )
    except ConfigError as error:
        loaded = fall_back(path, kind, state, str(error.problems[0]))
        has_table = re.search(rb"^[^\w#]*privacy\W*[].=]", data, re.MULTILINE)
        return (*loaded[:3], UNREADABLE) if has_table else loaded
    privacy = document.table.get("privacy", {})
    policy, dropped = compile_document(model.policy, document)
    with suppress(OSError):
        kept = {"version": 1, "file": path, "rules": model.policy.by_verdict()}
        kept["privacy"] = privacy
        keep(state, _last_good(path, state), json.dumps(kept).encode(), durable=True)
    return policy, "", [str(problem) for problem in dropped], privacy


def compile_document(table: config.Policy, document: Document) -> tuple[Policy, list[Problem]]:
    lists = table.by_verdict()
    policy, dropped = compile_policy(lists)
    return policy, [
        document.problem(
            ("policy", config.RULE_KEYS[verdict], index),
            f"{lists[verdict][index][:200]} in {config.RULE_KEYS[verdict]} cannot work: {why}",
        )
        for verdict, index, why in dropped
    ]


def fall_back(path: str, kind: str, state: str, why: str) -> Loaded:
    if kind != VENDOR:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            kept = json.loads(read_file(_last_good(path, state)) or b"")
            rules = {verdict: kept["rules"][verdict] for verdict in config.RULE_KEYS}
            return compile_policy(rules)[0], why, [], kept.get("privacy", {})
    return None, why, [], {}


def _last_good(path: str, state: str) -> str:
    name = hashlib.sha256(path.encode("utf-8", "surrogateescape")).hexdigest()[:32]
    return f"{state}/last-good/{name}.json"


def _vendor_rules(path: str, data: bytes) -> Loaded:
    """The deny and ask rules of a Claude Code settings file, as one list."""
    try:
        permissions = json.loads(decode(data).strip() or "{}").get("permissions") or {}
        texts = [*(permissions.get("deny") or []), *(permissions.get("ask") or [])]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None, f"{path} cannot be read, so its ask rules are unknown", [], {}
    return compile_policy({ASK: [text for text in texts if isinstance(text, str)]})[0], "", [], {}
