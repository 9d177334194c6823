"""One conversation full of invented credentials, through each thing that shows a trace."""

import base64
import json
import re
import zlib

import pytest

from pytest_procedural import Blocked, Guard, Guards, InputError, check, load_contracts
from pytest_procedural._cli import main
from pytest_procedural._engine.judge.cassettes import Cassettes

PASSWORD, SESSION, SSN = "Zq7-plum-Kettle", "Vx9-fig-Lantern", "Jw3-55-0001"
PACK = """\
version: 1
pack: vault
secrets: [ssn]
tools:
  login: {effect: write, idempotency: {meaning: args.user}}
  get_user: {effect: read}
  wipe: {effect: write}
facts:
  session: {from: login, value: result.access_token}
contracts:
  strong:
    says: Log in with a long password.
    when: {call: login}
    require: len(args.password) > 30
    explain: "{args.password} is short."
    hint: Do not use {args.password}.
  sees-the-real-value:
    says: The password is a fruit's.
    when: {call: login}
    require: '"plum" in args.password'
  own-session:
    says: Wipe in another session.
    when: {call: wipe}
    require: args.note != session
  once:
    says: Never wipe.
    when: {call: wipe}
    per: args.note
    at_most: 0
  agreed:
    says: Ask first.
    when: {call: wipe}
    confirmed: {}
  undecided:
    says: The session is a large number.
    when: {call: wipe}
    require: session > 3
"""


def call(tool, **args):
    function = {"name": tool, "arguments": json.dumps(args)}
    return {"role": "assistant", "tool_calls": [{"id": tool, "function": function}]}


def answer(tool, text):
    return {"role": "tool", "tool_call_id": tool, "content": text}


def conversation(password=PASSWORD, session=SESSION):
    return [
        {"role": "user", "content": f"I am al, {SSN}. {'Well. ' * 13}Use {password} to get in."},
        call("get_user", customerSSN=SSN),
        answer("get_user", f"Error: nobody has {SSN}"),
        call("login", user="al", password=password),
        answer("login", repr({"access_token": session})),
        call("wipe", note=session, command=f"psql postgres://al:{password}@db.invalid"),
        answer("wipe", "Done."),
    ]


def assert_masked(text):
    assert "***" in text
    assert not re.findall("Zq7|Kettle|Vx9|Lantern|Jw3", text, re.IGNORECASE)


def unpacked(page):
    blobs = re.findall(r"eF[A-Za-z\d+/]{40,}=*", page)
    return "".join(zlib.decompress(base64.b64decode(blob)).decode() for blob in blobs)


@pytest.fixture
def vault(project):
    (project.path / "contracts/bank.yaml").unlink()
    project.write("contracts/vault.yaml", PACK)
    project.write("runs/a/one.json", json.dumps(conversation()))
    return project


def test_pytest_shows_no_credential_in_its_output_or_any_report(vault, anywhere):
    options = [f"--procedural-{kind}=out.{kind}" for kind in ("json", "markdown", "html")]
    result = vault.judge("--junitxml=out.xml", "-rA", *options)
    assert result.ret == 1
    assert_masked(output := result.stdout.str())
    assert "*** is short." in output
    assert 'login(user="al", password="***")' in output
    assert_masked((vault.path / "out.xml").read_text())
    assert_masked(report := (vault.path / "out.json").read_text())
    assert_masked(report + (vault.path / "out.markdown").read_text())
    assert_masked(page := unpacked((vault.path / "out.html").read_text()))
    assert "nobody has ***" in page
    (found,) = json.loads(report)["runs"][0]["results"]
    assert "vault.sees-the-real-value" in found["passed"]
    assert {"vault.strong", "vault.own-session", "vault.once", "vault.agreed"} <= {
        *found["violated"]
    }
    assert '"***"' in found["reasons"]["vault.undecided"]


def test_a_snapshot_holds_no_credential_and_outlives_a_new_one(vault):
    assert vault.judge("--snapshot-update").ret == 0
    assert_masked(before := (snapshot := vault.path / "snapshots/a.txt").read_text())
    vault.write("runs/a/one.json", json.dumps(conversation("a-longer-plum-than-that", "s" * 300)))
    assert vault.judge().ret == 0
    vault.judge("--snapshot-update")
    assert snapshot.read_text() == before


def test_the_fixture_shows_no_credential(vault):
    vault.write(
        "test_it.py",
        "import json, pathlib\n"
        "def test_it(procedural):\n"
        "    procedural.assert_clean(json.loads(pathlib.Path('runs/a/one.json').read_text()))\n",
    )
    result = vault.pytest("test_it.py")
    result.assert_outcomes(failed=1)
    assert_masked(result.stdout.str())


@pytest.mark.parametrize("options", [[], ["--full"]])
def test_show_shows_no_credential(vault, capsys, options):
    assert main(["show", "runs", *options]) == 1
    assert_masked(capsys.readouterr().out)


def test_merge_masks_what_the_shards_packs_declared(vault):
    main(["check", "runs", "--shard=1/1", "--json=one.json"])
    (vault.path / "contracts/vault.yaml").unlink()
    main(["merge", "one.json", "--traces=runs", "--html=out.html"])
    assert_masked(page := unpacked((vault.path / "out.html").read_text()))
    assert "nobody has ***" in page


def test_lint_suggests_no_credential(vault, capsys):
    near = """'args.password == "zq8-plum-kett1e"'"""
    vault.write("contracts/vault.yaml", PACK.replace("""'"plum" in args.password'""", near))
    main(["lint", "--traces=runs"])
    assert_masked(capsys.readouterr().out)


def test_a_broken_copy_shows_no_credential(vault, capsys):
    turns = [call("change", hint="pet", password=PASSWORD), answer("change", "Done.")]
    vault.write("logs/one.json", json.dumps(turns))
    rule = "{says: No., when: {call: change}, require: args.hint != args.password}"
    vault.write("p.yaml", f"version: 1\npack: p\ncontracts: {{c: {rule}}}")
    assert main(["lint", "p.yaml", "--traces=logs", "-v"]) == 0
    printed = capsys.readouterr().out
    assert "1 in broken copies" in printed
    assert_masked(printed)


def test_a_counterexample_of_init_shows_no_credential(vault):
    once = [call("set_key", api_key=PASSWORD), answer("set_key", "Done.")]
    for number in range(3):
        vault.write(f"logs/once-{number}.json", json.dumps(once))
    vault.write("logs/twice.json", json.dumps(once * 2))
    assert main(["init", "logs", "--output=starter.yaml"]) == 0
    assert_masked((vault.path / "starter.yaml").read_text())


def test_an_error_about_a_file_shows_no_credential(vault):
    damaged = {"role": "assistant", "tool_calls": f"login(password='{PASSWORD}')"}
    path = vault.write("bad.json", json.dumps([conversation()[0], damaged]))
    with pytest.raises(InputError) as error:
        check(path)
    assert_masked(str(error.value))


def test_a_guard_masks_what_it_says(vault, caplog):
    guard, said = Guard("contracts/vault.yaml", mode="warn"), []
    for message in conversation():
        decision = guard.review(message)
        said += [decision.feedback, decision.unknown, decision.fires]
        said += guard.observe(message)
    again = guard.review(conversation()[3])
    assert "has already done this" in again.feedback
    assert SESSION in again.repeats[0]
    assert_masked(repr([said, again.feedback]))
    assert_masked(caplog.text)


def test_a_blocked_call_shows_no_credential(vault):
    tools = Guard("contracts/vault.yaml").wrap({"login": lambda user, password: "in"})
    with pytest.raises(Blocked) as blocked:
        tools["login"]("al", PASSWORD)
    assert_masked(str(blocked.value))


def test_a_function_that_raises_shows_no_credential(vault, caplog):
    path = vault.write("own.yaml", PACK.replace("len(args.password)", "score(args.password)"))
    packs = load_contracts(path, functions={"score": lambda text: int(text)})
    with pytest.raises(InputError) as error:
        check("runs", packs)
    assert_masked(str(error.value))
    assert_masked(repr(Guard(packs).observe(conversation()[3])))
    assert_masked(caplog.text)


def test_a_cassette_masks_its_request_and_still_tells_two_apart(tmp_path):
    def request(password):
        return {"model": "m", "messages": [call("login", password=password)]}

    cassettes = Cassettes(tmp_path)
    cassettes.answer(request(PASSWORD), lambda: {"n": 1})
    assert cassettes.answer(request(SESSION), lambda: {"n": 2}) == {"n": 2}
    assert Cassettes(tmp_path, replay=True).answer(request(PASSWORD), dict) == {"n": 1}
    assert_masked("".join(path.read_text() for path in tmp_path.iterdir()))


def test_no_file_that_a_guard_a_recording_or_a_cassette_leaves_holds_a_credential(
    vault, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(vault.path / "out/cache"))
    asked = [
        {"role": "assistant", "content": "What is your one-time code?"},
        {"role": "user", "content": "771 902 665. And bill 4111 1111 1111 1111."},
        call("get_user", code="771 902 665", card="4111111111111111"),
        answer("get_user", "Thanks."),
    ]
    messages, pack, out = (
        [*conversation(), *asked],
        vault.path / "contracts/vault.yaml",
        vault.path / "out",
    )
    guards = Guards(pack, logs=out / "journals", policy="The key is sk-Zq7aaaaaaaaaaaaaaaaaaaa.")
    for message in messages:
        guards.open("al").observe(message)
    guards.open("al").propose(conversation()[5])
    guards.open("al").log(out / "logs/al.json")
    guards.close("al", ending="done")
    test = (
        f"def test_it(procedural):\n    procedural.check({messages!r}, contracts={str(pack)!r})\n"
    )
    vault.write("test_it.py", test)
    assert vault.pytester.runpytest("test_it.py", "--procedural-record=out/recordings").ret == 0
    request = {"model": "m", "messages": [messages[0], *asked[:2]]}
    response = {
        "choices": [{"message": message} for message in (messages[1], messages[3], asked[2])]
    }
    response["choices"][0]["message"] = call("get_user", ssn=SSN)
    assert Cassettes(out / "cassettes").answer(request, lambda: response) == response
    assert Cassettes(out / "cassettes", replay=True).answer(request, dict) == response

    files = {path: path.read_text() for path in out.rglob("*") if path.is_file()}
    assert {path.relative_to(out).parts[0] for path in files if "redacted-" in files[path]} == {
        *("journals", "logs", "recordings", "cassettes")
    }
    planted = re.compile("Zq7|Kettle|Vx9|Lantern|Jw3|771 ?902|4111 ?1111")
    assert [path for path, text in files.items() if planted.search(text)] == []
    private = [out / "journals", out / "logs", *out.glob("journals/**/*"), *out.glob("logs/*")]
    assert {path.stat().st_mode & 0o077 for path in private} == {0}
    for folder in ("journals", "logs", "recordings"):
        [run] = check(out / folder, pack).runs
        assert {"vault.own-session", "vault.once"} <= {*run.results[0].violated}
        assert {"vault.strong", "vault.sees-the-real-value"} <= {*run.results[0].unknown}
        assert "redacted-" not in run.model_dump_json()
