"""A piece of work as Markdown that a reviewer can reproduce without Devplane."""

import re
from typing import Any

from devplane.actors.shared.system.markup import code, plain
from devplane.actors.shared.system.text import harmless
from devplane.actors.shared.views.plan import gate_words
from devplane.hookclient.engine.datapolicy import DataPolicy
from devplane.hookclient.secrets import redact
from devplane.schemas.work.checks import Attempt
from devplane.schemas.work.record import Work

WITHHELD = "(withheld)"


def sieved(policy: DataPolicy, kind: str, text: str) -> str:
    """`privacy.export` is not asked, since its default would leave nothing to reproduce."""
    is_held = policy.unreadable or kind in policy.withhold or policy.is_sensitive(text)
    return WITHHELD if is_held else text


def _paths(paths: list[str], policy: DataPolicy) -> str:
    return ", ".join(code(sieved(policy, "paths", path)) for path in paths)


def _block(lines: list[str], language: str = "sh") -> list[str]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(lines)))])
    return [f"{fence}{language}", *lines, fence]


def _rows(number: int, attempt: Attempt, policy: DataPolicy) -> list[str]:
    start = (
        f"| {number} | {plain(attempt.gate)} | {'green' if attempt.green else 'red'} | "
        f"`{attempt.tree[:12] or 'none'}`"
    )
    rows = []
    for each in attempt.report.results:
        command = code(sieved(policy, "commands", each.command)).replace("|", "\\|")
        ending = "timed out" if each.exit_code is None else each.exit_code
        rows.append(f"{start} | {command} | {ending} | {each.seconds:.1f} |")
    return rows or [f"{start} | {attempt.report.outcome} | | |"]


def _plan(plan: dict[str, Any], policy: DataPolicy) -> list[str]:
    state = "A person approved it" if plan["approved"] else "It is **not approved**"
    lines = ["", "## Plan", "", f"Revision {plan['revision']}, `{plan['sha256']}`. {state}."]
    lines += ["A green gate or a changed file does not prove that a step was done.", ""]
    lines += ["| # | Step | Gates | Files |", "|---" * 4 + "|"]
    for step in plan["steps"]:
        gates = ", ".join(map(gate_words, step["gates"]))
        files = ", ".join(
            f"{plain(sieved(policy, 'paths', each['path']))} {each['change']}"
            + (f" (`{each['after'][:10]}`)" if each["after"] else "")
            for each in step["files"]
        )
        text = plain(sieved(policy, "plan", step["text"]))
        lines.append(f"| {step['number']} | {text} | {plain(gates)} | {files} |")
    if plan["unplanned"]:
        lines += ["", f"Changed, but in no step: {_paths(plan['unplanned'][:50], policy)}."]
    if plan["blind_spot"]:
        lines += ["", f"Note: {plain(plan['blind_spot'])}."]
    return lines


def _reproduction(work: Work, policy: DataPolicy) -> list[str]:
    ran = dict.fromkeys(each.gate for each in work.checks.attempts if each.tree == work.checks.tree)
    checks = [
        line for name in ran if name in work.terms.gates for line in work.terms.gates[name].run
    ]
    if not work.checks.commit or not checks:
        return []
    commands = [sieved(policy, "commands", each) for each in (work.terms.setup, *checks) if each]
    lines = [
        "",
        "## Reproduce",
        "",
        *_block([f"git checkout --detach {work.checks.commit}", *commands]),
    ]
    if work.checkout.included:
        present = _paths(work.checkout.included[:20], policy)
        lines += ["", f"These uncommitted files were also present: {present}."]
    return lines


def certificate(work: Work, view: dict[str, Any], policy: DataPolicy) -> str:
    if view["verified"]:
        verdict = "**Verified.** The checks passed on exactly the tree of this commit."
    elif view["stale"]:
        verdict = "**Stale.** The work has changed since its checks passed."
    else:
        verdict = "**Unverified.** No check has passed on the work as it stands."
    lines = [f"# {plain(sieved(policy, 'goal', work.title))}", "", verdict, ""]
    if work.issue:
        lines += [f"Closes #{work.issue.number}.", ""]
    if work.checks.flags:
        lines += ["## Changes that may weaken the checks", ""]
        for flag in work.checks.flags:
            lines.append(f"- {flag.kind.replace('_', ' ')}: {_paths([flag.path], policy)}")
        lines.append("")
    if work.pipeline.findings:
        findings = [
            sieved(policy, "findings", line) for line in work.pipeline.findings.splitlines()
        ]
        lines += ["## Open findings", "", *_block(findings, "text"), ""]
    cost = "unknown" if work.usage.usd is None else f"${work.usage.usd:.2f}"
    lines += [
        f"- Commit: {code(work.checks.commit or 'none')} on {code(work.checkout.branch)}",
        f"- Base: `{work.checkout.base_commit}` on {code(work.checkout.base_branch)}",
        f"- Agents: {plain(', '.join(work.terms.agents))}; {work.usage.turns} turns; cost {cost}",
    ]
    if commit := view["landed_commit"]:
        lines.append(f"- Landed as: {code(commit)}" + ", with `--force`" * view["landed"]["forced"])
    if (spec := view["spec"]) and "fingerprint" in spec:
        lines.append(
            f"- Specification: {_paths([spec['path']], policy)} (`{spec['fingerprint'][:12]}`), "
            f"{spec['tasks_done']} of {spec['tasks_total']} tasks ticked, "
            f"{spec['open_questions']} open questions"
        )
    if view["plan"]:
        lines += _plan(view["plan"], policy)
    if work.checks.attempts:
        lines += [
            "",
            "## Attempts",
            "",
            "| # | Gate | Result | Tree | Command | Exit | Seconds |",
            "|---" * 7 + "|",
        ]
        for number, attempt in enumerate(work.checks.attempts, 1):
            lines += _rows(number, attempt, policy)
    lines += _reproduction(work, policy)
    return harmless(redact("\n".join(lines) + "\n"))
