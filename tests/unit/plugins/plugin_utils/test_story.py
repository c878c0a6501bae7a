import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._story import describe_changes, tell


@pytest.mark.parametrize(
    ("subject", "before", "after", "done", "planned"),
    [
        ("/etc/a", "", "x\n", "created /etc/a", "would create /etc/a"),
        ("/etc/a", "x\n", "y\n", "updated /etc/a", "would update /etc/a"),
        ("/etc/a", "x\n", "", "removed /etc/a", "would remove /etc/a"),
        ("key", "\n", "1\t2\n", "set key to 1 2 (was empty)", "would set key to 1 2 (was empty)"),
        ("rules", "a\nb\n", "a\nc\nd\n", "updated rules (lines: 2 in, 1 out)", "would update"),
        ("rules", "a\nb\n", "", "removed rules", "would remove rules"),
    ],
)
def test_a_diff_becomes_a_sentence(subject, before, after, done, planned):
    diffs = [{"before_header": subject, "before": before, "after": after}]
    assert describe_changes(diffs, is_done=True) == [done]
    assert describe_changes(diffs, is_done=False)[0].startswith(planned)


def test_like_hosts_share_a_line_and_many_changes_crowd_out_no_note():
    results = {f"w{n}": {"changes": ["created /a", f"set b to {n}"]} for n in range(5000)}
    results["w4999"]["notes"] = ["A restart is pending."]
    lines = tell(results)
    assert lines[:2] == ["w0, w1, w2 and 4,997 more: created /a", "w0: set b to 0"]
    assert lines[40:] == [
        "And 4,961 more changes. -v shows each host's own.",
        "w4999: A restart is pending.",
    ]
