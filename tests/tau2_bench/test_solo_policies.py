import pytest
from hashed_policies import check_hashed_policy
from tau2.domains.telecom.environment import get_environment


@pytest.mark.parametrize("kind", ["manual", "workflow"])
def test_the_hashes_of_the_solo_policies_are_current(kind, pytestconfig):
    policy = get_environment(solo_mode=True, policy_type=kind).get_policy()
    check_hashed_policy("telecom", policy, pytestconfig)
