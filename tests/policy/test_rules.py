from ipaddress import ip_address

import pytest
from checks import fails

from browserfetch import Policy, PolicyDenied
from browserfetch.policy.rules import Reach, Rules

PUBLIC = "93.184.216.34"


def admitted(policy, host, *addresses, port=80, requested=None):
    """`requested` is the address of the URL that was asked for, if that is another one."""
    rules, found = Rules(policy), [ip_address(each) for each in addresses or [host]]
    first = (requested, 80, [ip_address(requested)]) if requested else (host, port, found)
    try:
        rules.check_host(host, port)
        return [str(each) for each in rules.admit(host, port, found, rules.reach_of(*first))]
    except PolicyDenied:
        return []


@pytest.mark.parametrize(
    ("entry", "host", "address", "port", "passes"),
    [
        ("localhost", "localhost", "127.0.0.1", 1, True),
        ("localhost:3000", "localhost", "127.0.0.1", 3000, True),
        ("localhost:3000", "localhost", "127.0.0.1", 3001, False),
        ("http://LocalHost:3000/", "localhost", "::1", 3000, True),
        ("localhost", "127.0.0.1", "127.0.0.1", 80, False),
        ("10.0.0.0/8", "wiki.corp", "10.1.2.3", 80, True),
        ("10.0.0.0/8:443", "wiki.corp", "10.1.2.3", 80, False),
        ("10.0.0.0/8", "wiki.corp", "192.168.0.1", 80, False),
        ("[::1]:8000", "::1", "::1", 8000, True),
        ("::1", "::1", "::1", 8000, True),
        ("*.corp", "wiki.corp", "10.1.2.3", 80, True),
        ("169.254.0.0/16", "169.254.169.254", "169.254.169.254", 80, False),
        ("metadata.corp", "metadata.corp", "169.254.169.254", 80, False),
        ("169.254.169.254", "169.254.169.254", "169.254.169.254", 80, True),
    ],
)
def test_an_exception_is_narrow(entry, host, address, port, passes):
    assert bool(admitted(Policy(allow_private=[entry]), host, address, port=port)) is passes


def test_true_allows_all_but_metadata():
    policy = Policy(allow_private=True)
    assert admitted(policy, "10.0.0.1")
    assert not admitted(policy, "169.254.169.254")
    assert not admitted(policy, "::ffff:a9fe:a9fe")


@pytest.mark.parametrize("allowed", [True, ["10.0.0.0/8", "198.18.0.0/15"]])
@pytest.mark.parametrize("requested", [PUBLIC, "198.18.0.5"])
def test_a_public_page_does_not_borrow_an_exception(allowed, requested):
    policy = Policy(allow_private=allowed)
    assert admitted(policy, requested)
    assert not admitted(policy, "10.0.0.1", requested=requested)
    assert admitted(policy, "10.0.0.1", requested="10.0.0.2")


def test_a_name_with_a_public_answer_too_earns_nothing():
    assert admitted(Policy(allow_private=True), "both.example", "10.0.0.1", PUBLIC) == [PUBLIC]


@pytest.mark.parametrize(
    ("entry", "host", "matches"),
    [
        ("example.com", "example.com", True),
        ("example.com", "example.com.", True),
        ("example.com", "www.example.com", False),
        ("*.example.com", "a.b.example.com", True),
        ("*.example.com", "example.com", False),
        ("*.example.com", "badexample.com", False),
        ("*.example.com", "a.example.com.evil.test", False),
        (".example.com", "example.com", True),
        (".example.com", "a.example.com", True),
        ("docs.*.com", "docs.example.com", True),
        ("docs.*.com", "docs.a.b.com", False),
        ("BÜCHER.example", "xn--bcher-kva.example", True),
        ("*", "example.com", True),
        ("*", PUBLIC, True),
    ],
)
def test_wildcards_match_whole_labels(entry, host, matches):
    assert bool(admitted(Policy(allow_hosts=[entry]), host, PUBLIC)) is matches
    assert bool(admitted(Policy(deny_hosts=[entry]), host, PUBLIC)) is not matches


def test_deny_wins_and_covers_what_a_name_resolves_to():
    assert not admitted(Policy(allow_hosts=["a.test"], deny_hosts=["a.test"]), "a.test", PUBLIC)
    assert not admitted(Policy(deny_hosts=["93.184.0.0/16"]), "a.test", PUBLIC)
    assert not admitted(Policy(allow_hosts=[]), "a.test", PUBLIC)


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("10.9.8.7", r"add wiki.corp:80 to allow_private"),
        ("198.18.0.9", "fake-IP DNS.*198.18.0.0/15"),
    ],
)
def test_a_refusal_names_the_setting_and_not_the_address(address, advice):
    with fails("POLICY_DENIED", advice) as caught:
        Rules(Policy()).admit("wiki.corp", 80, [ip_address(address)], Reach.PUBLIC)
    assert address not in caught.value.message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("true", True),
        ("0", False),
        ("", False),
        ("localhost:3000, [::1]:80", ("localhost:3000", "[::1]:80")),
        ('["localhost:3000", "[::1]"]', ("localhost:3000", "[::1]")),
    ],
)
def test_the_policy_comes_from_the_environment(monkeypatch, text, value):
    monkeypatch.setenv("BROWSERFETCH_ALLOW_PRIVATE", text)
    assert Policy().allow_private == value


@pytest.mark.parametrize(
    "entry", ["*example.com", "example.com/docs", "a:0", "https://a.test/docs"]
)
def test_an_entry_that_could_never_match_is_an_error(entry):
    with fails("INVALID_OPTION", "deny_hosts"):
        Policy(deny_hosts=[entry])
