"""Files as people paste, type and save them."""

import json

import pytest

from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.tomlfile import TomlFile
from devplane.actors.work.admission import specs
from devplane.ops.setup.survey import survey
from devplane.schemas.config import Config
from devplane.schemas.errors import UserError
from devplane.schemas.toml_reader import ConfigError, Document


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```toml\n[gates]\n```\n", "f:1: .* remove the ``` lines"),
        ("[gates]\ncheck\xa0= []", "f:2: .* a no-break space"),
        ("[gates]\ncheck = [\u201cmake\u201d]", "f:2: .* curly quotes"),
        ("\n\u200b[gates]", "f:2: .* an invisible character"),
        ('[gates]\nmax_feedback_rounds = "2"', "f:2: .* remove the quotes"),
    ],
)
def test_a_slip_in_our_files_is_named(text, cause):
    with pytest.raises(ConfigError, match=cause):
        Document(text.encode(), "f").read(Config)


@pytest.mark.parametrize(
    ("kind", "data", "cause"),
    [
        (JsonFile, b'{"a": [1,\n]}', "remove the comma"),
        (JsonFile, b'{"a": 1,\n// why\n"b": 2}', "line 2 .* cannot hold comments"),
        (JsonFile, "{}".encode("utf-16"), "save the file as UTF-8"),
        (lambda path: JsonFile(path, comments=True), "/*\n*/{\n\xa0}".encode(), "line 3 .*-break"),
        (TomlFile, "\ufeffa = 1\r\nb\xa0= 2".encode(), "line 2.* a no-break space"),
    ],
)
def test_a_slip_in_a_vendors_file_is_named(tmp_path, kind, data, cause):
    (path := tmp_path / "settings").write_bytes(data)
    with pytest.raises(UserError, match=cause):
        kind(path)


@pytest.mark.parametrize("text", ["a = 1\r\n[b]\nc = 2\r\n", "a = 1\n[b]\r\nc = 2\n"])
def test_mixed_line_ends_survive_a_change_and_its_undoing(tmp_path, text):
    (path := tmp_path / "config.toml").write_bytes(text.encode())
    file = TomlFile(path)
    file.put(("otel",), {})
    file.put(("otel", "exporter"), "none")
    assert file.value["otel"] == {"exporter": "none"}
    file.remove(("otel",))
    assert file.text == text


def test_a_task_list_from_a_web_page_or_a_mac_is_counted(tmp_path):
    (tmp_path / "spec").mkdir()
    text = "-\xa0[x]\xa0one\n\xa0\xa0-\xa0[\xa0]\xa0two, a\u0300\xa0pre\u0301ciser\n"
    (path := tmp_path / "spec/TASKS.MD").write_text(text, "utf-8")
    first = specs.measure(str(tmp_path), "spec", ["à préciser"])
    assert (first.tasks_done, first.tasks_total, first.open_questions) == (1, 2, 1)
    path.write_text(text.replace("[\xa0]", "[x]"), "utf-8")
    ticked = specs.measure(str(tmp_path), "spec", [])
    assert (ticked.tasks_done, ticked.fingerprint) == (2, first.fingerprint)


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        (".gemini/settings.json", {"hooks": [{"command": "./run"}]}),
        (".codex/hooks.json", {"hooks": [{"command": "./run"}]}),
        (".github/hooks/any.json", {"bash": "./run"}),
    ],
)
def test_trust_lists_every_vendors_hooks(tmp_path, name, entry):
    (path := tmp_path / name).parent.mkdir(parents=True)
    path.write_text(json.dumps({"hooks": {"Start": [entry]}}), "utf-8-sig")
    assert [(each.kind, each.text) for each in survey(tmp_path)] == [("hook", "Start: ./run")]
