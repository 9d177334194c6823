from pytest_procedural._engine.judge.secrets import redact, without_secrets


def test_public_settings_keep_all_but_credentials():
    settings = {
        "max_tokens": 5,
        "api_base": "https://me:pw@host.invalid/v1?key=abc",
        "extra_body": {"top_k": 3, "apiKey": "abc", "azure_ad_token": "abc"},
    }
    kept = {"max_tokens": 5, "api_base": "https://host.invalid/v1", "extra_body": {"top_k": 3}}
    assert without_secrets(settings) == kept


def test_an_error_that_quotes_a_key_is_redacted(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "from-the-environment")
    settings = {"extra_headers": {"Authorization": "Bearer from-a-header"}, "api_key": "x"}
    assert redact("x: from-the-environment, from-a-header", settings) == "x: ***, ***"
