from pytest_procedural._live.tau2.faults import Faults


def struck(seed, orders, rate=0.3):
    faults = Faults(seed, rate, 0, lambda tool: True)
    return {order for order in orders if faults.unsent("read", {"order": order})}


def test_faults_follow_the_seed_and_the_rate_and_not_the_order():
    assert struck("1", range(1000)) == struck("1", reversed(range(1000)))
    assert struck("1", range(1000)) != struck("2", range(1000))
    assert 250 < len(struck("1", range(1000))) < 350
    assert [len(struck("1", range(100), rate)) for rate in (0, 1)] == [0, 100]


def test_only_a_write_loses_its_answer_and_only_once():
    faults = Faults("1", 0, 1, lambda tool: tool == "write")
    assert [faults.lost(tool, {}) for tool in ("read", "write", "write")] == [False, True, False]
