"""Whether a sed, awk or jq program does nothing but turn its input into output."""

import re

# A set such as `[^/]` hides a delimiter. Those on whose end seds could disagree do not match.
BRACKETS = r"\[\^?+\]?+(?:\[:[a-z]+:\]|\\[tnswd.]|[^\[\]\\\n])*+\]"


def _regex(delimiter: str) -> str:
    return rf"(?:\\[^\nc]|{BRACKETS}|(?!{delimiter})[^\[\\\n])*+{delimiter}"


ADDRESS = rf"(?:[+~]?[0-9]+(?:~[0-9]+)?|\$|/{_regex('/')}I?)"
SUBSTITUTE = rf"s(?P<d>[/|#,:@!%]){_regex('(?P=d)')}(?:\\[^\n]|(?!(?P=d))[^\\\n])*+(?P=d)[gpiI0-9]*"
SED_COMMAND = re.compile(
    rf"[ \t]*(?:{ADDRESS}(?: *, *{ADDRESS})?)? *!? *"
    rf"(?:\{{|(?:{SUBSTITUTE}|[pPdDnNgGhHxlqQ=}}])? *(?:[;\n]|(?=\}})|\Z))"
)
# They run programs, open other files, or show the environment.
AWK_BEYOND = re.compile(r"system|getline|extension|ARG[CV]|ENVIRON|SYMTAB|FUNCTAB|PROCINFO|@|\\\s")
JQ_BEYOND = re.compile(r"(?<![.\w])(?:env|import|include|modulemeta)\b|ENV")


def sed_only_filters(script: str) -> bool:
    at = 0
    while at < len(script):
        command = SED_COMMAND.match(script, at)
        if not command or command.end() == at:
            return False
        at = command.end()
    return True


def awk_only_filters(program: str) -> bool:
    """Output is redirected only by a `>` or a `|` somewhere after a `print`."""
    return not AWK_BEYOND.search(program) and not {*program.partition("print")[2]} & {*">|"}


def jq_only_filters(program: str) -> bool:
    return not JQ_BEYOND.search(program)
