"""The lists of hosts. Nothing here is dialled."""

import pytest

from devplane.actors.shared.sandbox.network import registries
from devplane.actors.shared.sandbox.network.allowed import Allowed, HostList, is_public
from devplane.schemas import hosts

LISTED = ["exact.example", "*.wild.example", "10.0.0.5:8080", "localhost:5432"]


def allowed(machine=LISTED, repository=("*",)):
    return Allowed(HostList(machine), HostList(repository))


@pytest.mark.parametrize(
    ("host", "port", "is_admitted"),
    [
        ("exact.example", 443, True),
        ("a.exact.example", 443, False),
        ("exact.example.other.example", 443, False),
        ("a.b.wild.example", 80, True),
        ("wild.example", 443, False),
        ("notwild.example", 443, False),
        ("10.0.0.5", 8080, True),
        ("10.0.0.5", 8081, False),
        ("::1", 5432, True),
        ("localhost", 5433, False),
    ],
)
def test_names(host, port, is_admitted):
    assert (not allowed().why_not_name(host, port)) == is_admitted


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 ::1 :: "
    "fe80::1 fd00::1 fec0::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1::".split(),
)
def test_a_listed_name_leads_to_no_local_or_private_address(address):
    assert not is_public(address)
    assert hosts.joined(address, 443) in allowed().why_not_address("exact.example", address, 443)


def test_it_leads_to_a_public_one_or_one_that_is_listed_itself():
    assert not allowed().why_not_address("exact.example", "1.2.3.4", 443)
    assert not allowed().why_not_address("exact.example", "10.0.0.5", 8080)


def test_a_repository_only_narrows():
    narrowed = allowed(repository=["a.wild.example", "more.example", "127.0.0.1:22"])
    names = ("a.wild.example", "b.wild.example", "more.example")
    assert [not narrowed.why_not_name(each, 443) for each in names] == [True, False, False]
    assert narrowed.on_loopback() == []
    assert allowed(["*"], ["127.0.0.1:22"]).on_loopback() == [("127.0.0.1", 22)]


@pytest.mark.parametrize(
    "entry", ["https://a.example/", "a.*.example", "10.0.0.5", "a.example:0", "", "999.1.1.1:80"]
)
def test_an_entry_that_cannot_work_is_an_error_with_its_line(machine, entry):
    machine.state.mkdir()
    (machine.state / "policy.toml").write_text(f'[sandbox]\nhosts = ["{entry}"]\n')
    assert "policy.toml:2" in machine.json("sandbox", "status", code=1)["error"]


def test_the_persons_registries_are_passed_on_and_offered_without_their_logins(tmp_path):
    files = {
        ".npmrc": "registry=https://js.example/\n@our:registry=http://10.0.0.5:81\n//a/:_authToken=S3",
        ".config/pip/pip.conf": "[global]\nindex-url = https://me:S3@py.example/simple",
        ".config/uv/uv.toml": '[[index]]\nurl = "https://me:S3@uv.example/s"\ndefault = true',
        ".cargo/config.toml": '[registries.a]\nindex = "sparse+https://rs.example/"\ntoken = "S3"',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    given = {"HOME": str(tmp_path), "PATH": "/nowhere"}
    passed = registries.variables(given)
    assert passed["PIP_INDEX_URL"] == "https://py.example/simple"
    assert "S3" not in f"{passed} {registries.cargo_settings(tmp_path / '.cargo')}"
    wanted = {"js.example", "10.0.0.5:81", "py.example", "uv.example", "rs.example"}
    assert wanted <= set(registries.offered(given))
