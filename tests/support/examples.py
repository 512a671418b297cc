"""Checking a configuration that a manual shows."""

from devplane.actors.shared.rules.report import Report


def require_valid_toml(text, folder):
    """An example does not say which of the three files it is, so any one may accept it."""
    (path := folder / "example.toml").write_text(text, "utf-8")
    as_project, as_machine, as_agents = reports = Report(), Report(), Report()
    as_project.add_project(path)
    as_machine.add_machine(path)
    as_agents.add_agents(path)
    assert any(not each.errors for each in reports), (text, as_project.errors)
