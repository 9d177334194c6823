import json

from kit import chat, one, script

from pytest_procedural._audit.judging.trace_result import judge_trace
from pytest_procedural._cli import main
from pytest_procedural._engine.packs.selection import as_selection


def judged(contracts, trace):
    return judge_trace(as_selection(contracts).plan_for(trace, trace.domain), trace)


def batch(*statuses):
    """Anthropic's shape: the calls in one message, and all their results in the next."""
    calls = [
        {"type": "tool_use", "id": f"c{n}", "name": "look", "input": {"id": n}}
        for n in range(len(statuses))
    ]
    results = [
        {"type": "tool_result", "tool_use_id": f"c{n}", "content": json.dumps({"status": status})}
        for n, status in enumerate(statuses)
    ]
    return {"role": "assistant", "content": calls}, {"role": "user", "content": results[::-1]}


def test_evidence_names_the_call_whose_result_showed_it():
    contracts = one(
        {"when": {"call": "cancel"}, "require": 'status[args.id] == "pending"'},
        facts={"status": {"from": "look", "key": "args.id", "value": "result.status"}},
    )
    cancel = {"type": "tool_use", "id": "x", "name": "cancel", "input": {"id": 2}}
    trace = chat(*batch("sent", "sent", "sent"), {"role": "assistant", "content": [cancel]})
    _, [fire] = judged(contracts, trace)
    assert [(e.name, e.message, e.call) for e in fire.evidence] == [
        ("status[args.id]", 1, 2),
        ("args.id", 2, 0),
    ]


def test_a_fire_at_a_result_names_the_call_that_it_answers():
    contracts = one({"when": {"result": "look"}, "require": 'result.status != "lost"'})
    _, [fire] = judged(contracts, chat(*batch("lost", "sent", "sent")))
    assert (fire.message, fire.call, fire.answers) == (1, None, 0)


def test_a_fire_has_the_effect_that_a_pack_declares_of_its_tool():
    tools = {"look": {"effect": "read"}, "pay": {"effect": "write"}, "think": {}}
    contracts = one({"when": {"call": "*"}, "at_most": 0}, tools=tools)
    _, fires = judged(contracts, script("look()", "pay()", "think()", "other()"))
    assert [fire.effect for fire in fires] == ["read", "write", None, None]


def test_a_transcript_marks_as_failed_what_failed_if_does(tmp_path, capsys):
    pack = {"version": 1, "pack": "p", "failed_if": 'result.status == "lost"'}
    pack["contracts"] = {"c": {"says": "A rule.", "when": {"call": "look"}, "at_most": 5}}
    (tmp_path / "p.yaml").write_text(json.dumps(pack))
    (tmp_path / "t.json").write_text(json.dumps(batch("lost", "error", "sent")))
    main(["show", str(tmp_path / "t.json"), f"--contracts={tmp_path / 'p.yaml'}"])
    results = [
        line.split()[1:] for line in capsys.readouterr().out.splitlines() if "status" in line
    ]
    assert [(mark, status) for mark, _, status in results] == [
        ("result", '"sent"}'),
        ("result", '"error"}'),
        ("error", '"lost"}'),
    ]
