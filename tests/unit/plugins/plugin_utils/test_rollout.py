import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._run.rollout import batch_sizes


@pytest.mark.parametrize(
    ("wanted", "workers", "submit"),
    [
        (["1", "100%"], [1, 9], [1, 4]),
        (["100%"], [10], [1, 4]),
        (["1", "2", "50%"], [1, 2, 5, 2], [1, 2, 2]),
        (["3"], [3, 3, 3, 1], [1, 3, 1]),
        (["1"], [1] * 10, [1] * 5),
        (["1%"], [1] * 10, [1] * 5),
    ],
)
def test_the_batches_of_each_kind(wanted, workers, submit):
    kinds = ["worker"] * 10 + ["submit"] * 5 + ["central_manager"] * 2
    assert batch_sizes(dict(enumerate(kinds)), wanted) == [*workers, *submit, 1, 1]
