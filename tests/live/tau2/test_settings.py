from pytest_procedural._live.tau2.settings import model_for


def test_an_endpoint_gets_its_own_key_or_a_dummy(monkeypatch):
    monkeypatch.setenv("PROCEDURAL_AGENT_API_KEY", "agents")
    monkeypatch.delenv("PROCEDURAL_USER_API_KEY", raising=False)
    assert model_for("agent", "m", "http://localhost", {}).args["api_key"] == "agents"
    assert model_for("user", "m", "http://localhost", {}).args["api_key"] == "none"
    assert model_for("user", "m", None, {"temperature": None}).args == {}
