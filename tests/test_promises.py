"""What a release wrote must open in every later one, and its names must stay.

Each folder of stored/ was written by the release that began that format version. Never edit one.
"""

import json
import re
import shutil
from pathlib import Path

import msgspec
import pytest
from first_snapshots import first_snapshot
from projects import REGRESSION, UPDATE

import pytest_procedural
from pytest_procedural import Guard, Guards, InputError, check, load_contracts, load_traces
from pytest_procedural._audit.gate import snapshot_text
from pytest_procedural._audit.gate.snapshot import Snapshot
from pytest_procedural._audit.results.merging import merge
from pytest_procedural._cli import main
from pytest_procedural._engine.judge.cassettes import Cassettes
from pytest_procedural._engine.judge.secrets import without_secrets
from pytest_procedural._live.tau2.folder import open_run
from pytest_procedural._live.tau2.playbook import load_playbook
from pytest_procedural._live.tau2.settings import Tau2Settings
from pytest_procedural._reports.saving import load_report

FIRST = Path(__file__).parent / "stored/1"
SECOND, THIRD = FIRST.with_name("2"), FIRST.with_name("3")


def within(old, new):
    """Whether all that was there is still there. New fields may have come."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def as_lenient_as_it_was(stored):
    key = "    require: args.amount <="
    return (stored / "bank.yaml").read_text().replace(key, f"    if_unseen: unknown\n{key}")


def test_a_report_opens_whole():
    stored = json.loads((FIRST / "report.json").read_text())
    assert within(stored, load_report(FIRST / "report.json").model_dump(mode="json"))


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_shards_still_merge(release):
    folder = SECOND / f"shards-{release}"
    merged = merge({path: load_report(path) for path in folder.glob("?.json")})
    assert within(json.loads((folder / "whole.json").read_text()), merged.model_dump(mode="json"))


def test_a_pack_still_gives_what_its_snapshot_accepted(tmp_path):
    """Its agent once skips a look-up, which was unknown then, and is so again with one key."""
    (pack := tmp_path / "bank.yaml").write_text(as_lenient_as_it_was(FIRST))
    (run,) = check(FIRST / "run.json", pack).runs
    assert len(run.fires) == 1
    assert first_snapshot(run) == (FIRST / "snapshots/run.txt").read_text()
    assert snapshot_text.load(FIRST / "snapshots/run.txt", Snapshot()).contracts == run.contracts


def stored_project(project, stored, snapshots=None):
    shutil.copytree((snapshots or stored) / "snapshots", "snapshots")
    shutil.copy(stored / "bank.yaml", "contracts")
    return project.write("runs/run.json", (stored / "run.json").read_text())


@pytest.mark.parametrize("stored", [FIRST, SECOND], ids=["1", "2"])
@pytest.mark.parametrize("options", [[], [REGRESSION]])
def test_an_older_snapshot_fails_only_for_the_skipped_look_up_and_says_why(
    project, stored, options
):
    """Version 2 holds fires' ids and the digests of a project's contracts, so those must stay."""
    run = stored_project(project, stored)
    fires = project.report(*options)["runs"][0]["fires"]
    (new,) = (fire for fire in fires if fire["state"] == "new")
    assert new["unchecked"]
    project.judge(*options).stdout.fnmatch_lines([f"*snapshot is from release 0.{stored.name}.0*"])
    project.ini(f"procedural_waivers = bank.* fire={new['id']} reason=Known")
    assert project.judge(*options).ret == 0
    run.write_text(run.read_text().replace('"amount": 20', '"amount": 99'))
    assert project.judge().ret == 1


def test_the_third_snapshot_format_accepts_its_run_and_is_what_is_written(project):
    def without_words(path):
        lines = (line.partition(" # ")[0] for line in path.read_text().splitlines())
        return [re.sub(r"release=\S+", "", line) for line in lines]

    run = stored_project(project, SECOND, snapshots=THIRD)
    assert project.judge().ret == project.judge(REGRESSION).ret == project.judge(UPDATE).ret == 0
    written = without_words(project.path / "snapshots/run.txt")
    assert written == without_words(THIRD / "snapshots/run.txt")
    run.write_text(run.read_text().replace('"amount": 20', '"amount": 99'))
    assert project.judge().ret == 1


def test_a_snapshot_accepts_as_many_undecided_calls_as_it_recorded(project):
    run = stored_project(project, THIRD / "undecided")
    assert project.judge().ret == 0
    trace = json.loads(run.read_text())
    run.write_text(json.dumps(trace | {"messages": trace["messages"] + trace["messages"][:2]}))
    assert project.judge().ret == 1


def test_a_trend_keeps_its_fields(tmp_path, monkeypatch):
    monkeypatch.chdir(FIRST.parent)
    reports = "1/report.json", "2/shards-0.1/whole.json", "2/shards-0.2/whole.json"
    assert main(["compare", *reports, "--no-settings", f"--json={tmp_path}/trend.json"]) == 0
    stored, written = (json.loads((at / "trend.json").read_text()) for at in (THIRD, tmp_path))
    assert within(stored, written)


def test_a_cassette_still_answers_its_request():
    request = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "temperature": 0}
    response = Cassettes(FIRST / "cassettes", replay=True).answer(request, dict)
    assert response["choices"][0]["message"]["content"] == "Hello"


def test_a_playbook_opens():
    (entry,) = load_playbook(FIRST / "playbook.json").entries
    assert (entry.rule, entry.support) == ("Pay no more than the balance.", 1)


def test_a_guards_log_opens():
    (run,) = check(FIRST / "guard-log.json", FIRST / "bank.yaml").runs
    assert run.results[0].blocked[0].contracts == ["bank.within-balance"]
    assert len(Guard(FIRST / "bank.yaml", history=FIRST / "guard-log.json").log()["blocked"]) == 1


def pays(amount):
    call = {"name": "pay", "arguments": {"amount": amount, "pin": "4821"}}
    return {"role": "assistant", "tool_calls": [call]}


@pytest.mark.parametrize("logs", [SECOND / "guard-logs", THIRD / "journals"])
def test_a_folder_of_guards_logs_opens_and_resumes(logs, tmp_path, monkeypatch):
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "stored")
    folder, pack = shutil.copytree(logs, tmp_path / "logs"), THIRD / "guard.yaml"
    for _ in range(2):  # An old log becomes a journal when it is first opened.
        [result] = check(folder, pack).runs[0].results
        assert (result.task, result.blocked[0].contracts) == ("ada", ["till.small"])
        guard = Guards(pack, logs=folder).open("ada")
        assert (guard.review(pays(5)).repeats, guard.review(pays(6)).unsettled) == (
            {0: "Paid."},
            [0],
        )
    [journal] = folder.glob("ada-*")
    assert '"4821"' not in journal.read_text()


def test_a_journal_with_a_persons_decisions_opens_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "stored")
    folder, pack = shutil.copytree(THIRD / "decided", tmp_path / "logs"), THIRD / "guard.yaml"
    [trace] = load_traces(folder)[0].traces
    calls = [call for item in trace.messages for call in getattr(item, "calls", ())]
    guard = Guards(pack, logs=folder).open("ada")
    logged = [call for item in guard.log()["messages"] for call in item.get("tool_calls", ())]
    assert [call.approval for call in calls] == ["approved", "rejected"]
    assert [call["approval"] for call in logged] == ["approved", "rejected"]
    assert guard.review(pays(5)).repeats == {0: "Paid."}
    assert guard.review(pays(6)).allowed


def test_the_first_releases_log_resumes_as_a_journal(tmp_path):
    shutil.copy(FIRST / "guard-log.json", tmp_path / "ada-fdee430d40bd57deeac1.json")
    logs = [Guards(FIRST / "bank.yaml", logs=tmp_path).open("ada").log() for _ in range(2)]
    assert logs == [Guard(FIRST / "bank.yaml", history=FIRST / "guard-log.json").log()] * 2


def test_files_with_stand_ins_open(monkeypatch):
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "stored")
    guard = Guard(THIRD / "guard.yaml", history=THIRD / "guard-log.json")
    assert guard.review(pays(5)).repeats == {0: "Paid."}
    [result] = check(THIRD / "recording.json", THIRD / "guard.yaml").runs[0].results
    assert ([*result.violated], [*result.unknown]) == (["till.small"], ["till.long-pin"])
    request = {"model": "m", "messages": [{"role": "user", "content": "My password is Zq77Madeup"}]}
    response = Cassettes(THIRD / "cassettes", replay=True).answer(request, dict)
    assert response["choices"][0]["message"]["content"] == "I will use Zq77Madeup."


def test_contract_ids_stay():
    ids = load_contracts("advisory", "bizagentbench").ids
    # The changelog names these, with what fires in their place.
    dropped = {"advisory.read-product-before-item-change", "advisory.read-profile-before-charging"}
    assert set((FIRST / "contract-ids.txt").read_text().split()) - set(ids) == dropped


def test_every_exported_name_loads():
    assert [getattr(pytest_procedural, name).__name__ for name in pytest_procedural.__all__] == [
        *("Act", "Blocked", "Contracts", "Decision", "Fire", "Guard", "Guards", "InputError"),
        *("Permit", "Report", "check", "load_contracts", "load_traces"),
    ]


def test_a_run_folder_opens_whole_and_resumes(tmp_path):
    folder = shutil.copytree(FIRST / "run-folder", tmp_path / "run")
    manifest, saved = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("manifest", "results")
    )
    (done,) = saved["simulations"]
    order = [(done["task_id"], trial) for trial in range(manifest["settings"]["trials"])]
    arm = msgspec.convert(manifest["settings"], Tau2Settings)
    upgraded = {"pytest_procedural": "9.0", "packs": {"protocol": "another"}}
    today = manifest | upgraded | {"settings": without_secrets(msgspec.to_builtins(arm))}
    header = {name: value for name, value in saved.items() if name != "simulations"}
    with open_run(folder, today, header, order) as episodes:
        assert episodes.pending == [(done["task_id"], 1)]
        episodes.add(done | {"trial": 1})
    assert json.loads((folder / "manifest.json").read_text()) == manifest
    assert json.loads(episodes.path.read_text()) == saved | {
        "simulations": [done, done | {"trial": 1}]
    }


def test_a_guarded_run_does_not_resume_under_other_contracts(tmp_path):
    folder = shutil.copytree(FIRST / "run-folder", tmp_path / "run")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["settings"]["guard"] = "enforce"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    today = manifest | {"packs": {"protocol": "another"}}
    with pytest.raises(InputError, match=r"packs\.protocol"), open_run(folder, today, {}, []):
        pass


def test_a_manifests_settings_are_the_fields_that_a_run_records():
    manifest = json.loads((FIRST / "run-folder/manifest.json").read_text())
    # A later setting has a default, and is recorded only where it differs from that.
    assert set(manifest["settings"]) == {
        f.name for f in msgspec.structs.fields(Tau2Settings) if f.required
    }
    assert Tau2Settings.__struct_config__.omit_defaults


def test_a_recording_opens_whole():
    [trace] = pytest_procedural.load_traces(SECOND / "recording.json")[0].traces
    assert (trace.task, trace.trial, trace.reward) == ("test_it.py::test_a", 0, 1)
    assert (trace.complete, trace.tokens.total, trace.metadata) == (True, 9, {"tier": 2})
    assert len(check(SECOND / "recording.json", SECOND / "bank.yaml").runs[0].fires) == 1
