"""Every credential here is invented. Those with a known shape are put together from parts."""

import json

import pytest

from pytest_procedural import load_traces
from pytest_procedural._engine.expressions.values import preview
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.quoting import MaskScope, quote
from pytest_procedural._traces.model import Result

SECRET = "Zq7-plum-Kettle"


@pytest.mark.parametrize(
    "name",
    """password db_password PGPASSWORD newPassword password2 password_confirmation passwd apiKey
    X-Api-Key APIKEY api.key aws_secret_access_key client_secret SecretString token accessToken
    GITHUB_TOKEN refresh_token Authorization Set-Cookie private_key STRIPE_KEY DB_PASS MYSQL_PWD pin
    pin_code cvv otp credentials""".split(),  # noqa: SIM905
)
def test_a_credentials_name_is_known_in_any_spelling(name):
    assert Mask().data({"a": [{name: SECRET}]}) == {"a": [{name: "***"}]}
    assert Mask().text(f"{name}={SECRET} go") == f"{name}=*** go"
    assert Mask(parts=[json.dumps({name: SECRET})]).text(f"It is {SECRET}.") == "It is ***."


@pytest.mark.parametrize(
    "name",
    """max_tokens token_count tokens page_token nextPageToken continuation_token NextToken
    token_type key public_key idempotency_key PARTITION_KEY author passenger boarding_pass bypass
    shipping spin PWD secret_id password_policy secretary""".split(),  # noqa: SIM905
)
def test_other_names_are_left(name):
    data = {name: SECRET}
    assert Mask(parts=[data]).data(data) == data
    assert Mask().text(json.dumps(data)) == json.dumps(data)


@pytest.mark.parametrize(
    "text",
    [
        '{"user": "al", "password": "§", "n": 1}',
        "{'user': 'al', 'password': '§'}",
        r'{"body": "{\"password\": \"§\", \"n\": 1}"}',
        r'{"out": "A=1\nAPI_KEY=§\nB=2"}',
        "Login(user='al', password='§')",
        "os.environ['API_KEY'] = '§'",
        "**Password:** §",
        "- **Token**: `§`",
        "password: |\n  §\n",
        "CREATE USER al WITH PASSWORD '§';",
        "ALTER USER al IDENTIFIED BY '§';",
        "redis-cli -h db -a § ping",
        "echo '§' | docker login -u al --password-stdin",
        "aws configure set aws_secret_access_key §",
        "machine a.invalid login al password §",
        "export DB_PASSWORD=§ && ./run",
        'TOKEN="§" make',
        "Server=db;Password=§;Database=shop",
        "db:\n  password: §\n  port: 1",
        "<password>§</password>",
        "curl -H 'Authorization: Bearer §' https://shop.invalid",
        'curl -H "Authorization: Basic §" -H "Accept: */*"',
        "curl -H 'X-Api-Key: §' https://shop.invalid",
        "curl -H 'Cookie: §' https://shop.invalid",
        "curl -u al:§ https://shop.invalid",
        "GET https://shop.invalid/a?api_key=§&page=2",
        "psql postgres://al:§@db.invalid/shop",
        "redis://:§@db.invalid",
        "deploy --password § --force",
        "deploy --api-key=§ --force",
        "mysql -u root -p§ shop",
        "sshpass -p '§' ssh db.invalid",
        "docker login -u al -p § registry.invalid",
        "Error: wrong password: §.",
        "My password is §, thanks.",
        "Settings(api_key=SecretStr('§'))",
    ],
)
def test_only_the_credential_in_a_text_is_hidden_there_and_elsewhere(text):
    real, hidden = text.replace("§", SECRET), text.replace("§", "***")
    assert Mask().text(real) == hidden
    assert Mask().text(hidden) == hidden
    assert Mask(parts=[real]).text(f"I typed {SECRET}!") == "I typed ***!"


@pytest.mark.parametrize(
    "text",
    [
        "Wrong password: please try again.",
        "def login(password: str, token: Token | None = None):",
        "Password is wrong",
        '{"pwd": "/home/al/shop", "files": ["password", "username"]}',
        "Your PIN is **locked**!",
        '{"other_auth": ["first_name", "zip"], "auth": "email", "zip": "19122"}',
        "token = tokens[0]",
        "password=get_password()",
        "if password == other:",
        "curl -H 'Authorization: Bearer $TOKEN' https://shop.invalid:8080/a@b",
        '{"password": null, "has_password": true, "token": ""}',
        "pip install sk-learn-extra-long-package-name",
        "The bearer of this letter",
        "mkdir -p out && mysql -u root -p shop",
    ],
)
def test_prose_and_code_are_left(text):
    assert Mask(parts=[text]).text(text) == text


@pytest.mark.parametrize(
    "token",
    [
        "sk-" + "proj-" + "Ab1" * 10,
        "sk_" + "live_" + "Ab1" * 8,
        "ghp_" + "Ab1" * 12,
        "xoxb-" + "123-" * 4 + "Ab1",
        "AKIA" + "AB12" * 4,
        "AIza" + "Ab1" * 12,
        "eyJ" + "Ab1" * 5 + ".eyJ" + "Ab1" * 5 + ".Ab1",
        "-----BEGIN RSA PRIVATE" + " KEY-----\nAb1\nAb1\n-----END RSA PRIVATE KEY-----",
    ],
    ids=lambda token: token[:4],
)
def test_a_token_is_known_by_its_shape(token):
    assert Mask().text(f"Use {token} now") == "Use *** now"
    assert Mask().text(json.dumps(f"Use\n{token}")) == r'"Use\n***"'


@pytest.mark.parametrize(
    "data",
    [
        {"auth": {"user": "alice", "type": "basic", "value": SECRET}},
        {"env": [{"name": "DB_PASSWORD", "value": SECRET}], "user": "alice"},
        {"argv": ["deploy", "--token", SECRET, "alice"]},
        {"headers": [["X-Api-Key", SECRET], ["From", "alice"]]},
        {"selector": "#password", "text": SECRET, "user": "alice"},
        {"selector": "#cardNumberInput", "text": SECRET, "user": "alice"},
        {"name": "passwordField", "value": SECRET, "user": "alice"},
        {"element": "Password input field", "text": SECRET, "user": "alice"},
        {"passwords": [SECRET], "user": "alice"},
    ],
)
@pytest.mark.parametrize("written", [json.dumps, repr, lambda d: json.dumps([json.dumps(d)])])
def test_a_credential_may_be_named_from_further_away(data, written):
    text = written(data)
    assert Mask(parts=[Result(0, text)]).text(text) == text.replace(SECRET, "***")
    assert written(Mask().data(data)) == text.replace(SECRET, "***")


@pytest.mark.parametrize("secret", ["!@#$%^", "Pa(ss)w0rd", "$UPER1", "swordfish", "secret"])
def test_a_password_may_look_like_anything(secret):
    assert Mask(parts=[f"PASSWORD={secret} ./run"]).text(f"Use {secret} now") == "Use *** now"


@pytest.mark.parametrize("url", ["https://§@a.invalid", "/a?key=§&n=1", "/a?n=1&X-Amz-Signature=§"])
def test_a_long_token_in_a_url_is_hidden(url):
    assert Mask().text(url.replace("§", "Ab1" * 8)) == url.replace("§", "***")


def test_a_repeat_is_hidden_however_it_is_escaped():
    secret = 'p"ä ss\\w/rd'
    mask = Mask(parts=[{"password": secret}])
    assert mask.text(json.dumps(secret)) == '"***"'
    assert mask.text(json.dumps(json.dumps(secret))) == r'"\"***\""'
    assert mask.text(repr(secret)) == "'***'"
    assert mask.text("?q=p%22%C3%A4+ss%5Cw%2Frd") == "?q=***"


def test_a_short_credential_is_hidden_only_as_a_whole_word():
    mask = Mask(parts=[{"pin": 4821}])
    assert mask.text("4821 for order W48219") == "*** for order W48219"
    assert mask.data([4821, 4822]) == ["***", 4822]


def test_a_declared_name_meets_the_last_words_of_a_name():
    mask = Mask(["ssn", "cardNumber"], ['{"CARD-NUMBER": "5500 11"}'])
    data = {"customerSSN": "078", "classn": "a", "number": "b", "note": "5500 11"}
    assert mask.data(data) == data | {"customerSSN": "***", "note": "***"}


def test_no_cut_leaves_a_part_of_a_credential():
    with MaskScope(Mask(parts=[{"password": SECRET}])):
        for length in range(130):
            text = f"{'x' * length} {SECRET} {'y' * 200}"
            assert "Zq" not in preview(text) + preview([{"a": text}]) + quote(text, 120)


@pytest.mark.parametrize(
    "unit",
    ["a", "\\", "password=", 'password:\\"', "eyJ", "sk-", "://a:", "mysql ", " ", "--token "],
)
def test_a_long_and_repetitive_text_is_got_through(unit):
    """A pattern that took quadratic time would not end."""
    text = f"curl token {unit * (300_000 // len(unit))}\n\npin=4821"
    assert Mask(parts=[text]).text(text).endswith("\npin=***")


def test_nothing_is_hidden_in_real_traces_that_hold_no_credential(shared):
    traces = [trace for run in load_traces(shared / "traces/tau2") for trace in run.traces]
    assert traces
    for trace in traces:
        mask = Mask(parts=[trace])
        for item in trace.messages:
            shown = [item.text, *(call.args for call in getattr(item, "calls", ()))]
            assert mask.data(shown) == shown
