"""`procedural run`: an agent on tau2-bench, with or without the guard."""

import math
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import named_path
from pytest_procedural._base.json_data import loads
from pytest_procedural._base.options import flag
from pytest_procedural._base.text import clip, plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.judge.cassettes import open_cassettes
from pytest_procedural._engine.judge.judge import check_url
from pytest_procedural._live.tau2.builds import import_tau2
from pytest_procedural._live.tau2.playbook import SUPPORT, Playbook, load_playbook
from pytest_procedural._live.tau2.settings import ChatModel, Tau2Settings, model_for

_DEFAULT = " (default: %(default)s)"


def add_arguments(parser: ArgumentParser) -> None:
    count = _number(int, 1, math.inf, "a whole number from 1")
    share = _number(float, 0, 1, "a number from 0 to 1")

    tasks = parser.add_argument_group("tasks")
    tasks.add_argument("--domain", required=True, help="such as retail, airline or telecom")
    tasks.add_argument("--split", default="base", help=f"such as train or test{_DEFAULT}")
    tasks.add_argument(
        "--retrieval-config", metavar="NAME", help="how banking's agent searches, such as bm25"
    )
    tasks.add_argument("--retrieval-config-kwargs", metavar="JSON", help="that search's settings")
    chosen = tasks.add_mutually_exclusive_group()
    chosen.add_argument("--task-ids", nargs="+", action="extend", metavar="ID", help="only these")
    chosen.add_argument("--num-tasks", type=count, metavar="N", help="only the first N")
    for name, default, summary in (
        ("--trials", 1, "episodes per task"),
        ("--concurrency", 3, "episodes at once"),
        ("--max-steps", 200, "tau2's limit per episode"),
    ):
        tasks.add_argument(name, type=count, default=default, metavar="N", help=summary + _DEFAULT)
    tasks.add_argument("--seed", type=int, default=300, help=f"for models and faults{_DEFAULT}")
    tasks.add_argument(
        "--time-limit",
        type=_number(float, 1e-3, 1e6, "a number of seconds above 0 and up to 1000000"),
        default=1800.0,
        metavar="SECONDS",
        help=f"per episode{_DEFAULT}",
    )

    models = parser.add_argument_group("agent and models")
    models.add_argument("--agent", default="stock", help=f"stock, react or MODULE:CLASS{_DEFAULT}")
    for role, summary in (
        ("agent", "the agent's model, by its LiteLLM name"),
        ("user", "the simulated user's model"),
        ("grader", "grades tau2's natural-language assertions (default: the user's model)"),
    ):
        required = role != "grader"
        models.add_argument(f"--{role}-model", required=required, metavar="MODEL", help=summary)
        key = f"its endpoint; the key is read from PROCEDURAL_{role.upper()}_API_KEY"
        models.add_argument(f"--{role}-url", metavar="URL", help=key)
        models.add_argument(f"--{role}-args", metavar="JSON", help="further arguments of each call")

    guard = parser.add_argument_group("guard and faults")
    guard.add_argument(
        "--guard",
        choices=("off", "observe", "enforce"),
        default="off",
        help=f"observe only notes what enforce would veto{_DEFAULT}",
    )
    guard.add_argument(
        "--retries",
        type=_number(int, 0, math.inf, "a whole number from 0"),
        default=3,
        metavar="N",
        help=f"further drafts after a veto, per turn{_DEFAULT}",
    )
    for name, summary in (
        ("--fault-unsent", "the share of calls that time out before they are sent"),
        ("--fault-lost", "the share of writes that run and whose answer is lost"),
    ):
        guard.add_argument(name, type=share, default=0.0, metavar="RATE", help=summary)
    options.add(parser, "contracts", "judge", "judge_url", "cassettes", "replay")

    prompt = parser.add_argument_group("system prompt")
    prompt.add_argument("--playbook", type=Path, metavar="FILE", help="add its rules")
    prompt.add_argument(
        "--guidelines-type",
        choices=SUPPORT,
        help="only rules that at least 1, 2 or 3 traces broke (default: lossless)",
    )
    prompt.add_argument("--no-domain-policy", action="store_true", help="leave the policy out")

    output = parser.add_argument_group("output")
    output.add_argument("--name", help="of the run (default: DOMAIN-AGENT-MODEL-GUARD)")
    output.add_argument("--runs", default="runs", metavar="DIR", help=f"holds the runs{_DEFAULT}")


def run(arguments: Namespace) -> int:
    # Importing tau2 takes seconds, so whatever can be checked without it comes first.
    _check_combinations(arguments)
    playbook = load_playbook(arguments.playbook) if arguments.playbook else None
    settings = _settings(arguments, playbook)
    folder = named_path(arguments.runs, "--runs") / _name(arguments)
    project = options.project(arguments)
    selection = project.selection
    cassettes = open_cassettes(project.path("procedural_cassettes"), replay=settings.replay)
    judge = project.judge if settings.judge else None  # Here, `--replay` has a use without a judge.
    import_tau2()
    from pytest_procedural._live.tau2.runner import Experiment

    experiment = Experiment(settings, selection, judge, cassettes)
    if playbook:
        _warn_about(playbook, settings, list(experiment.tasks))
    results = experiment.run(folder, arguments.concurrency)
    passed = sum(abs(reward - 1) <= 1e-6 for reward in results.rewards.values())
    scored = plural(len(results.rewards), "episode")
    print(printable(f"{results.path}: {scored} scored, {passed} successful."))
    if results.failures:
        (task, trial), first = min(results.failures.items())
        raise InputError(
            folder,
            f"{plural(len(results.failures), 'episode')} failed through no fault of the agent. "
            f"The same command tries them again. {task}/{trial}: {first['info']['error']}",
        )
    return 0


def _check_combinations(arguments: Namespace) -> None:
    for option, needed in (
        ("guidelines_type", "playbook"),
        ("procedural_replay", "procedural_cassettes"),
        ("procedural_judge_url", "procedural_judge"),
        ("grader_url", "grader_model"),
        ("grader_args", "grader_model"),
    ):
        if getattr(arguments, option) and not getattr(arguments, needed):
            given, lacking = (flag(name.removeprefix("procedural_")) for name in (option, needed))
            raise InputError(given, f"needs {lacking}.")
    if arguments.agent not in ("stock", "react") and ":" not in arguments.agent:
        cause = "expected stock, react, or MODULE:CLASS for an agent of your own."
        raise InputError(f"--agent {arguments.agent}", cause)


def _settings(arguments: Namespace, playbook: Playbook | None) -> Tau2Settings:
    user = _model(arguments, "user")
    least = SUPPORT[arguments.guidelines_type or "lossless"]
    derived: dict[str, Any] = {
        "agent_model": _model(arguments, "agent"),
        "user_model": user,
        "grader_model": _model(arguments, "grader") if arguments.grader_model else user,
        "guidelines": playbook.rules(least) if playbook else [],
        "domain_policy": not arguments.no_domain_policy,
        "judge": arguments.procedural_judge,
        "replay": bool(arguments.procedural_replay),
        "retrieval_config_kwargs": _object(arguments, "retrieval_config_kwargs") or None,
    }
    given = vars(arguments) | derived
    return Tau2Settings(**{name: given[name] for name in Tau2Settings.__struct_fields__})


def _model(arguments: Namespace, role: str) -> ChatModel:
    name, url = getattr(arguments, f"{role}_model"), getattr(arguments, f"{role}_url")
    args = _object(arguments, f"{role}_args")
    if taken := sorted(args.keys() & {"model", "messages", "tools", "seed", "stream"}):
        raise InputError(f"--{role}-args", f"`{taken[0]}` is set by the run itself.")
    return model_for(role, name, url and check_url(url), args)


def _object(arguments: Namespace, option: str) -> dict[str, Any]:
    value = loads(getattr(arguments, option) or "{}")
    if not isinstance(value, dict):  # The text is not shown, since it may hold a key.
        raise InputError(flag(option), 'expected a JSON object, such as {"top_k": 5}.')
    return value


def _name(arguments: Namespace) -> str:
    if arguments.name is None:
        parts = (arguments.domain, arguments.agent, arguments.agent_model, arguments.guard)
        return re.sub(r"[^\w.-]+", "-", "-".join(parts))
    if not re.fullmatch(r"[^./\\][^/\\]*", arguments.name):
        cause = "a name has no slash and does not start with a dot. --runs chooses the folder."
        raise InputError(f"--name {arguments.name}", cause)
    return str(arguments.name)


def _warn_about(playbook: Playbook, settings: Tau2Settings, tasks: list[str]) -> None:
    if not settings.guidelines:
        warning = "no entry of the playbook has enough support, so it adds nothing to the prompt."
    elif not playbook.learned_from:
        warning = "the playbook does not say which tasks it was learned from. Test it on others."
    elif overlap := playbook.overlap(settings.domain, tasks):
        warning = (
            f"the playbook was learned from {len(overlap)} of this run's "
            f"{plural(len(tasks), 'task')} ({clip(', '.join(overlap), 60)}), which flatters it. "
            "Learn on --split train and test on --split test."
        )
    else:
        return
    print(f"warning: {warning}", file=sys.stderr)


def _number(kind: type, least: float, most: float, expected: str) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse
