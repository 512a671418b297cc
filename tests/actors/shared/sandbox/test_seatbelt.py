"""The text of the profile. Nothing here has run it."""

from devplane.actors.shared.sandbox import seatbelt
from devplane.actors.shared.sandbox.walls import MAC_TOOLS, Mount, Walls

NETSTAT = """\
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.47831        *.*                    LISTEN
tcp6       0      0  *.5432                 *.*                    LISTEN
tcp4       0      0  10.0.0.2.50123         10.0.0.9.443           ESTABLISHED
"""


def rules(listening, **more):
    walls = Walls("/a", [Mount("/a", "/a")], {}, ["/home"], **more)
    return seatbelt.profile(walls, listening).split("\n")


def test_a_gate_has_no_keychain_no_way_out_and_no_withheld_file():
    profile = rules(None, withheld=["/a/.env"])
    assert profile[1] == "(deny default)"
    assert profile[-1] == '(deny file-read-data (subpath "/a/.env"))'
    assert not any(word in "".join(profile).lower() for word in ("security", "trustd", "remote ip"))
    assert all(each.count("(") == each.count(")") for each in profile)


def test_its_own_servers_and_the_proxy_can_be_reached_and_the_persons_cannot():
    assert rules(seatbelt.ports_in(NETSTAT) | {9}, ports=[9])[-3:] == [
        '(allow network-outbound (remote ip "localhost:*"))',
        '(deny network-outbound (remote ip "localhost:9") (remote ip "localhost:5432") '
        '(remote ip "localhost:47831"))',
        '(allow network-outbound (remote ip "localhost:9"))',
    ]


def test_each_folder_that_stays_on_the_path_can_be_read():
    [readable] = [
        each for each in rules(None) if each.startswith('(allow file-read* (literal "/")')
    ]
    assert all(f'"{each}"' in readable for each in MAC_TOOLS if "Xcode" not in each)
    assert "/Applications/Xcode" in readable
