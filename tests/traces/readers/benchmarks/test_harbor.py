from reader_samples import MESSAGES, as_atif, outcome, save


def test_a_harbor_job_is_one_run(tmp_path):
    for suffix, reward in (("Ab", 1), ("Cd", 0)):
        trial = tmp_path / f"job/shop__{suffix}"
        save(trial / "agent/trajectory.json", as_atif())
        save(trial / "agent/raw.json", MESSAGES)
        save(trial / "result.json", {"verifier_result": {"rewards": {"reward": reward}}})
    for name, failure in (("shop__Ef", {"exception_type": "Timeout"}), ("shop__Gh", None)):
        save(tmp_path / "job" / name / "agent/log.txt", "")
        save(tmp_path / "job" / name / "result.json", {"exception_info": failure})
    crash = {"exception_info": {"exception_type": "BuildError"}}
    save(tmp_path / "job/shop__Ij/result.json", crash)
    save(tmp_path / "job/shop__Kl/config.json", {})
    (tmp_path / "job/shop__Kl/agent").mkdir()
    save(tmp_path / "job/shop__Mn/config.json", {"trial_name": "shop__Mn"})
    runs, [error], _ = outcome(tmp_path)
    assert [(t.task, t.trial, t.reward, t.excluded) for t in runs["job"].traces] == [
        ("shop", 0, 1, None),
        ("shop", 1, 0, None),
        ("shop", 2, None, "Timeout"),
        ("shop", 3, None, "BuildError"),
        ("shop", 4, None, "unfinished"),
        ("shop", 5, None, "unfinished"),
    ]
    assert "has no ATIF trajectory" in error
