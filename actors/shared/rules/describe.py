"""A configuration, said back in plain words."""

from devplane.hookclient.secrets import redact
from devplane.schemas.config import KINDS, RULE_KEYS, Config, GitHub, Privacy, Step

ON_FAIL = {"escalate": "stop and wait for a person", "ignore": "go to review anyway, unverified"}


def duration(seconds: float) -> str:
    minutes, rest = divmod(seconds, 60)
    parts = zip((minutes // 60, minutes % 60, rest), "hms", strict=True)
    return "".join(f"{amount:g}{unit}" for amount, unit in parts if amount) or "no limit"


def describe(config: Config) -> dict[str, list[tuple[str, str]]]:
    """Rows of label and text, by section."""
    gates, project, budget = config.gates, config.project, config.budget
    feedback = f"send the failure back to the agent, at most {gates.max_feedback_rounds} times"
    sections: dict[str, list[tuple[str, str]]] = {
        "Work": [
            *([("name", project.name)] if project.name else []),
            ("agent", project.default_agent),
            ("starts from", project.base_branch or "origin's default branch, else the current one"),
            *([("setup", config.workspace.setup)] if config.workspace.setup else []),
            *([("teardown", config.workspace.teardown)] if config.workspace.teardown else []),
            *(
                [("at once", f"{config.policy.max_parallel_runs}; the rest queue")]
                if config.policy.max_parallel_runs
                else []
            ),
            *(
                [("stalled after", duration(config.policy.stall_timeout))]
                if config.policy.stall_timeout
                else []
            ),
            *[("open question", word) for word in config.spec.open_questions],
            *(
                [("reaches at most", ", ".join(["its provider", *config.sandbox.hosts]))]
                if config.sandbox.hosts is not None
                else []
            ),
            *[("copies in", path) for path in config.workspace.include],
            ("transcripts", "kept" if config.transcripts.keep else "not kept"),
        ],
        "Gates": [
            *(
                [("check", each) for each in gates.check]
                or [("check", "none, so work ends unverified")]
            ),
            *([("run in", "a sandbox, on a copy")] if gates.sandbox else []),
            *[("withholds", pattern) for pattern in gates.withhold],
            ("time limit", duration(gates.timeout)),
            ("on failure", ON_FAIL.get(gates.on_fail, feedback)),
            *[
                (name, f"{' && '.join(gate.run)} (must {gate.expect})")
                for name, gate in gates.named.items()
            ],
        ],
        "Rules, in the order they are tried": [
            (RULE_KEYS[verdict], rule)
            for verdict, rules in config.policy.by_verdict().items()
            for rule in rules
        ]
        or [("none", "only the built-in guards apply")],
        "Budget": [
            *[(kind, f"${budget.usd_for(kind):g}") for kind in KINDS if budget.usd_for(kind)],
            *([("turns", str(budget.max_turns))] if budget.max_turns else []),
            *([("runtime", duration(budget.max_runtime))] if budget.max_runtime else []),
        ],
        "Planning": [("also admits", command) for command in config.plan.inspect],
        "Privacy": _privacy(config.privacy),
        "GitHub": _github(config.github) if config.github else [],
        "Pipelines": [
            (kind, " → ".join(map(_step, each.steps))) for kind, each in config.pipelines.items()
        ],
    }
    return {
        title: [(label, redact(text)) for label, text in rows]
        for title, rows in sections.items()
        if rows
    }


def _privacy(table: Privacy) -> list[tuple[str, str]]:
    denied = {
        "observing sessions": table.observe,
        "storing content": table.store,
        "using GitHub": table.remote,
        "running agents and gates": table.actions,
    }
    levels = {
        "none": "nothing",
        "metadata": "metadata only",
        "content": "content, if the machine does",
    }
    return [
        *[("denies", what) for what, is_allowed in denied.items() if not is_allowed],
        *([("exports", levels[table.export])] if table.export else []),
        *([("withholds", ", ".join(table.withhold))] if table.withhold else []),
        # The board shows this too, so the texts themselves are left out.
        *([("sensitive texts", str(len(table.sensitive)))] if table.sensitive else []),
    ]


def _github(table: GitHub) -> list[tuple[str, str]]:
    opens = f"verified work is pushed, and opened {'as a draft' if table.draft else 'for review'}"
    rows = [("pull requests", opens if table.pull_request else "none; issues are only read")]
    return rows + (
        [("offered as work", f"issues labelled {table.ready_label}")] if table.ready_label else []
    )


def _step(step: Step) -> str:
    if step.human:
        return f"{step.human} (a person)"
    notes = [step.agent, "plans first" * step.plan, step.gate and f"gate {step.gate}"]
    notes.append(f"findings back to {step.findings.back_to}" if step.findings else None)
    detail = ", ".join(filter(None, notes))
    return f"{step.role} ({detail})" if detail else str(step.role)
