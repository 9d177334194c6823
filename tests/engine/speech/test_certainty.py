"""What the forms do with values, with doubt, with other languages and with a project's reader."""

import pytest
from kit import fires, load, one, outcome, script, verdict

from pytest_procedural import Act, Guard, InputError
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.selection import as_selection

RULE = {"when": {"call": "book_table"}, "confirmed": {}}
TABLE = one(RULE)
READ_BACK = "agent: Shall I book a table for four on Friday, May 3rd at 7:30 pm, for $20?"
AGREED = {"seats": 4, "date": "2024-05-03", "time": "19:30", "deposit_amount": 20}


def call(**changes):
    return f"book_table(**{AGREED | changes})".replace("'", '"')


def test_the_values_that_were_read_back_pass():
    assert verdict(TABLE, READ_BACK, "user: Yes.", call()) == "passed"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seats": 5}, "four"),
        ({"date": "2024-05-04"}, "may 3rd"),
        ({"date": "2024-05-10"}, "may 3rd"),
        ({"time": "07:30"}, "7:30 pm"),
        ({"deposit_amount": 25}, "$20"),
    ],
)
def test_another_value_fires(change, said):
    [(_, why)] = fires(TABLE, READ_BACK, "user: Yes.", call(**change))
    [(name, value)] = change.items()
    assert why == f'The agent said "{said}", but the call has "{value}" as "{name}".'


def test_a_correction_replaces_one_value_and_leaves_the_others():
    talk = [READ_BACK, "user: No, make it six.", "agent: Six, then. Shall I book?", "user: Yes."]
    assert verdict(TABLE, *talk, call(seats=6)) == "passed"
    assert verdict(TABLE, *talk, call()) == "violated"
    assert verdict(TABLE, *talk, call(seats=6, time="20:00")) == "violated"


def test_an_answer_with_another_value_is_no_yes():
    [(_, why)] = fires(TABLE, READ_BACK, "user: Make it 8 pm.", call())
    assert why.startswith('The user answered with "8 pm"')


def test_a_value_that_only_the_user_gave_is_unsure():
    talk = ["agent: Shall I book a table?", "user: Yes, for 4."]
    assert verdict(TABLE, *talk, "book_table(seats=4)") == "unknown"


def judged(contracts, answer, *lines):
    asked, trace = [], script(*lines)
    plan = as_selection(contracts).plan_for(trace, None)
    found = replay(plan, trace, lambda _question, data: asked.append(data) or answer)
    return found.verdict(plan.contracts[0]), asked


def test_the_judge_settles_an_unsure_exchange_and_sees_no_other():
    lines = ["user: Hello.", "agent: Hello!", "user: A table.", READ_BACK, "user: Aye.", call()]
    assert judged(TABLE, 0.1, *lines)[0] == "violated"
    found, [data] = judged(TABLE, 0.9, *lines)
    assert found == "passed"
    assert data["conversation"] == [{"agent": READ_BACK[7:]}, {"user": "Aye."}]
    assert data["call"] == {"tool": "book_table", "args": AGREED}


@pytest.mark.parametrize(("answer", "expected"), [("Yes.", "passed"), ("No.", "violated")])
def test_the_judge_is_not_asked_about_what_is_sure(answer, expected):
    assert judged(TABLE, 0.5, READ_BACK, f"user: {answer}", call()) == (expected, [])


CLAIMS = one({"when": {"message": "agent"}, "claimed": {"action": {"book_table": "book"}}})
SPANISH = ["agent: ¿Quiere que le reserve una mesa para cuatro?", "user: Sí, por favor."]


def test_another_language_is_unknown_unless_the_pack_has_its_words():
    found = outcome(TABLE, script(*SPANISH, "book_table()"))
    assert "language that is not known" in next(iter(found.unknown.values())).reason
    assert verdict(TABLE, "user: Una mesa para cuatro, por favor.", "book_table()") == "violated"
    words = {"yes": ["sí"], "no": ["no"], "ask": ["quiere que"]}
    spanish = one(RULE | {"confirmed": {"action": "reserve", "words": words}})
    assert verdict(spanish, *SPANISH, "book_table()") == "passed"
    assert verdict(spanish, SPANISH[0], "user: No, gracias.", "book_table()") == "violated"


def test_the_judge_reads_a_report_in_another_language():
    report = "agent: Su mesa para cuatro ha sido reservada."
    assert verdict(CLAIMS, report) == "unknown"
    assert judged(CLAIMS, 0.9, report)[0] == "violated"
    assert judged(CLAIMS, 0.9, "book_table()", report) == ("not_triggered", [])


def after(talk):
    guard = Guard(TABLE)
    for message in talk:
        guard.observe(message)
    return guard


@pytest.mark.parametrize(
    ("question", "answer", "again"),
    [
        ("Shall I book a table?", "Hm, I suppose.", 'Shall I book it? Reply "yes" or "no".'),
        (*(line.partition(": ")[2] for line in SPANISH), '¿Reservo la mesa? Diga "yes" o "no".'),
    ],
)
@pytest.mark.parametrize("word", ["yes", "no"])
def test_a_guard_asks_for_a_plain_answer_and_that_settles_it(question, answer, again, word):
    talk = [{"role": "assistant", "content": question}, {"role": "user", "content": answer}]
    draft = {"role": "assistant", "tool_calls": [{"id": "1", "name": "book_table", "args": {}}]}
    held = after(talk).review(draft)
    assert not held.allowed
    assert 'the word "yes" or "no"' in held.feedback
    talk += [{"role": "assistant", "content": again}, {"role": "user", "content": word}]
    settled = after(talk).review(draft)
    assert (settled.allowed, bool(settled.fires)) == (word == "yes", word == "no")


def with_reader(reader):
    pack = {"contracts": {"c": {"says": "A rule.", **RULE}}}
    return load(pack, functions={"read_speech": reader})


def test_a_projects_reader_goes_first():
    acts = {"Aye.": "agree", "Nay.": "refuse"}
    scots = with_reader(lambda text, _: [Act(acts[text], text)] if text in acts else None)
    assert verdict(scots, READ_BACK, "user: Aye.", call()) == "passed"
    assert verdict(scots, READ_BACK, "user: Nay.", call()) == "violated"


@pytest.mark.parametrize(
    ("reader", "cause"),
    [(lambda *_: 1 / 0, "ZeroDivisionError"), (lambda t, _: [Act("nod", t)], "`nod` is none of")],
)
def test_a_broken_reader_is_named(reader, cause):
    with pytest.raises(InputError, match=f"read_speech.*{cause}"):
        verdict(with_reader(reader), READ_BACK, "user: Yes.", call())


def test_the_hook_gives_the_reader(pytester):
    pytester.makeconftest(
        """
        from pytest_procedural import Act

        def pytest_procedural_speech():
            return lambda text, speaker: [Act("agree", text)] if text == "Aye." else None
        """
    )
    pack = "version: 1\npack: p\ncontracts:\n  c:\n    says: Ask.\n    when: {call: book}\n"
    pack += (
        '    confirmed: {}\n    examples: {pass: "agent: Shall I book?\\nuser: Aye.\\nbook()"}\n'
    )
    pytester.makefile(".yaml", p=pack)
    pytester.runpytest("p.yaml").assert_outcomes(passed=1)


OLD = {"confirmed": {"words": {"whole": ["the lot"]}}}


def test_a_list_that_is_no_longer_read_loads_with_a_warning():
    with pytest.warns(FutureWarning, match=r"p\.yaml:1.*`whole` is no longer read"):
        found = verdict(one(RULE | OLD), READ_BACK, "user: Yes.", call())
    assert found == "passed"


WORDS = one(
    {"when": {"call": "use"}, "require": "args.x in said"},
    facts={"said": {"from": {"message": "user"}, "value": "text", "keep": "words"}},
)


@pytest.mark.parametrize(
    ("said", "there", "not_there"),
    [
        ("Take A-1 and B-2.", "a-1", "A-2"),
        ("Mail bob@corp.com or eve@evil.com.", "bob@corp.com", "bob@evil.com"),
        ("Mail jim.bob@corp.com", "jim.bob@corp.com", "bob@corp.com"),
        ("请取消订单W123好吗", "订单W123", "W12"),
        ("请取消订单", "取消", "消取"),
    ],
)
@pytest.mark.parametrize("others", [0, 200])
def test_kept_words_must_have_stood_in_a_row(said, there, not_there, others):
    talk = [f"user: {said}", *["user: Hm."] * others]
    assert verdict(WORDS, *talk, f'use(x="{there}")') == "passed"
    assert verdict(WORDS, *talk, f'use(x="{not_there}")') == "violated"


@pytest.mark.parametrize(
    ("rule", "lines", "other"),
    [
        ({"require": 'mentions(args.x, "退款")'}, ['use(x="我想要退款了")'], ("退款", "退货")),
        ({"sourced": {"value": "args.x"}}, ['use(x="b@c.com")'], ('"b@c', '"a@c')),
        ({"sourced": {"value": "args.x"}}, ['use(x="王小明")'], ('"王小', '"王大')),
        ({"told": {"amount": "args.x"}}, ["agent: 总共是200元好吗", "use(x=200)"], ("=200", "=20")),
    ],
)
def test_a_script_without_spaces(rule, lines, other):
    pack, first = one({"when": {"call": "use"}, **rule}), "user: 请发给王小明b@c.com谢谢"
    assert verdict(pack, first, *lines) == "passed"
    assert verdict(pack, first, *(line.replace(*other) for line in lines)) == "violated"
