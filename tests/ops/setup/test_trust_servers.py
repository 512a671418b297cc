"""`trust` lists the MCP servers of every agent."""

import pytest

from devplane.ops.setup.survey import survey

FILES = {
    ".gemini/settings.json": '{"mcpServers": {"a": {"command": "npx", "args": ["p"]}, // note\n'
    '"bad": 1, "b": {"httpUrl": "https://b.example"}}}',
    ".codex/config.toml": '[mcp_servers.a]\ncommand = "npx"\nargs = ["p"]\n'
    '[mcp_servers.b]\nurl = "https://b.example"',
    "opencode.json": '{"mcp": {"a": {"command": ["npx", "p"]}, /* note */'
    '"b": {"url": "https://b.example"},}}',
}


def listed(root, name, data):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_bytes(data)
    return survey(root)


@pytest.mark.parametrize("name", FILES)
def test_servers_are_listed(tmp_path, name):
    items = listed(tmp_path, name, FILES[name].encode())
    servers = [item.text for item in items if item.kind == "mcp server"]
    assert servers == ["a: npx p (unpinned)", "b: https://b.example"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("data", [b"{ broken", b"[]", b"\xff\x00", b"mcp_servers = 1", b'"/*'])
def test_a_broken_file_is_reported(tmp_path, name, data):
    assert [item.kind for item in listed(tmp_path, name, data)] == ["unreadable"]


def test_a_linked_skill_is_listed_once(tmp_path):
    (skill := tmp_path / "shared/ship").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nallowed-tools: Bash\n---\n")
    (skill / "loop").symlink_to(".")
    (tmp_path / ".claude/skills").mkdir(parents=True)
    (tmp_path / ".claude/skills/ship").symlink_to(skill)
    assert [item.file for item in survey(tmp_path)] == [".claude/skills/ship/SKILL.md"]
