import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._run.journal import Account
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._run.summary import describe, sum_up


@pytest.mark.parametrize(
    ("verb", "before", "after", "done", "planned"),
    [
        ("create", "", "x\n", "created it", "would create it"),
        ("remove", "x\n", "", "removed it", "would remove it"),
        ("set", "", "1 2", "set it to 1 2 (was empty)", "would set it to 1 2 (was empty)"),
        ("update", "a\nb\n", "a\nc\nd\n", "updated it (lines: 2 in, 1 out)", "would update"),
    ],
)
def test_a_change_becomes_a_sentence(verb, before, after, done, planned):
    change = {"verb": verb, "subject": "it", "before": before, "after": after}
    assert describe(change, is_done=True) == done
    assert describe(change, is_done=False).startswith(planned)


def test_like_hosts_share_a_line_and_many_changes_crowd_out_no_note():
    accounts = {
        f"w{n}": Account("", [], was_asked=True, changes=["created /a", f"set b to {n}"])
        for n in range(5000)
    }
    accounts["w4999"].notes["shared_port"] = ["A restart is pending."]
    nothing = {"by_limit": {}, "by_inventory": {}, "by_tags": []}
    lines = sum_up("site.yml", accounts, (), nothing, is_check=False).strip().splitlines()
    assert lines[:4] == [
        *("site.yml: 5,000 hosts (5,000 changed).", "Changed:"),
        *("  w0, w1, w2 and 4,997 more: created /a", "  w0: set b to 0"),
    ]
    assert lines[42:] == [
        "  And 4,961 more lines. -v shows each host's changes.",
        *(
            "Notes:",
            "  w4999: A restart is pending.",
            "Next:",
            "  Nothing, unless a note above asks for it.",
        ),
    ]
