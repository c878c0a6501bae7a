from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.job_runs import jobs_cut_off

FAILING = "attempt to connect to <192.0.2.21:9618> failed: Cannot assign requested address"


def test_only_a_shadow_whose_last_word_is_a_failed_call_is_cut_off():
    log = (
        f"01/01/27 00:24:52 (4.6) (28): {FAILING}\n"
        f"01/01/27 00:24:52 (4.7) (30): {FAILING}\n"
        "01/01/27 00:24:53 (4.7) (30): Request to run on slot1@w was ACCEPTED\n"
        "01/01/27 00:24:53 (4.8) (32): File transfer completed successfully.\n"
    )
    assert jobs_cut_off(log) == {"4.6"}
