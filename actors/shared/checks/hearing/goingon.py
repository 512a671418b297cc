"""Going on past a linter that fails, so that the tests after it are heard in an experiment."""

import json
import re
import shlex

MAKES = re.compile(r"(^|[\s/])g?make(\s|$)")
RUNS_SCRIPTS = re.compile(r"(^|[\s/])(p?npm|yarn)(\s|$)")
COMPOUND = re.compile(r"[;(){}`#\\\n]|\|\|")
# What follows one of these depends on it.
GUARD = re.compile(r"\s*(cd|pushd|test|\[+|source|\.|export|set|exec)\s")
# What npm, pnpm and yarn run in place of `sh`. A script and its `pre` script have one parent.
SCRIPT_SHELL = """\
#!/bin/sh
for line; do :; done
owed="${{0%/*}}/failed-$PPID" is_pre=
case "$npm_lifecycle_event $line" in
{before}esac
case $line in
{chains}esac
/bin/sh -c "$line"
status=$?
if [ -n "$is_pre" ]; then
  [ $status = 0 ] || {{ echo $status > "$owed" && status=0; }}
elif [ -f "$owed" ]; then
  status=$(cat "$owed"); rm -f "$owed"
fi
exit $status
"""


def is_possible(line: str) -> bool:
    return past_failures(line) != line or bool(MAKES.search(line) or RUNS_SCRIPTS.search(line))


def past_failures(line: str) -> str:
    """A plain chain of `&&`, with every part run. It fails as its first failing part does."""
    parts = line.split("&&")
    is_quoted = any(part.count(quote) % 2 for part in parts for quote in "'\"")
    if not parts[1:] or is_quoted or COMPOUND.search(line) or any(map(GUARD.match, parts)):
        return line
    steps = (f"{part.strip()} || _failed=${{_failed:-$?}}" for part in parts)
    return "\n".join([*steps, "exit ${_failed:-0}"])


def script_shell(manifests: list[str]) -> str:
    """Does the same within the scripts of these package.json files. "" if none needs it."""
    before, chains = [], []
    for scripts in map(_scripts_in, manifests):
        for name, line in scripts.items():
            if name.startswith("pre") and name[3:] in scripts:
                before.append(f"{shlex.quote(f'{name} {line}')}) is_pre=1 ;;\n")
            if (whole := past_failures(line)) != line:
                # Arguments after `--` are added to the last part.
                head, cut, tail = whole.rpartition(" || _failed")
                own, head, tail = map(shlex.quote, (line, head, cut + tail))
                chain = f'{own} | {own}" "*) own={own}; line={head}${{line#"$own"}}{tail} ;;\n'
                chains.append((line, chain))
    if not before and not chains:
        return ""
    # One script may begin as another does.
    ordered = [chain for _, chain in sorted(chains, key=lambda each: -len(each[0]))]
    return SCRIPT_SHELL.format(before="".join(before), chains="".join(ordered))


def _scripts_in(manifest: str) -> dict[str, str]:
    try:
        scripts = json.loads(manifest.removeprefix("\ufeff"))["scripts"]
        return {name: line for name, line in scripts.items() if isinstance(line, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}
