"""The whole report as Markdown. No text of an agent's can become markup."""

from devplane.actors.shared.report import outline
from devplane.actors.shared.report.totals import View
from devplane.actors.shared.system.markup import code, plain
from devplane.actors.shared.system.text import harmless


def markdown(report: View) -> str:
    lines = ["# Devplane report", "", f"{plain(outline.headline(report))}."]
    for section in outline.sections(report, is_whole=True):
        lines += ["", f"## {section.title}", ""]
        for entry in section.entries:
            lines.append(
                "- " + f"**{plain(entry.label)}** " * bool(entry.label) + plain(entry.text)
            )
            commands = ", then ".join(map(code, entry.commands))
            notes = [
                entry.detail and f"Why: {plain(entry.detail)}",
                entry.then and f"It {plain(entry.then)}",
                commands and f"Run {commands}",
            ]
            if section.title == outline.REFUSED:  # its rule is to be copied
                notes[0] = entry.detail and code(entry.detail)
            lines += [f"  - {each}" for each in notes if each]
    return harmless("\n".join(lines) + "\n")
