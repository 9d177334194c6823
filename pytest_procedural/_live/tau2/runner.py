"""A whole run: its tasks, its manifest, and its episodes run concurrently."""

import hashlib
import json
import random
import sys
import threading
import uuid
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from importlib import metadata
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import msgspec
from tau2.data_model.simulation import AgentInfo, Info, Results, UserInfo
from tau2.orchestrator.orchestrator import Orchestrator
from tau2.registry import registry
from tau2.user.user_simulator import UserSimulator, get_global_user_sim_guidelines
from tqdm import tqdm

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.files import read_text
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import plural, printable
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.judge.cassettes import Cassettes
from pytest_procedural._engine.judge.secrets import redact, without_secrets
from pytest_procedural._engine.packs.selection import Contracts, Selection
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.tau2 import builds, folder
from pytest_procedural._live.tau2.agents import agent_factory
from pytest_procedural._live.tau2.environments import Environments
from pytest_procedural._live.tau2.episode import run_episode
from pytest_procedural._live.tau2.faults import Faults
from pytest_procedural._live.tau2.folder import EpisodeId
from pytest_procedural._live.tau2.guarded_agent import GuardedAgent
from pytest_procedural._live.tau2.model_calls import FatalError, ModelCalls
from pytest_procedural._live.tau2.playbook import with_guidelines
from pytest_procedural._live.tau2.settings import Tau2Settings
from pytest_procedural._traces.model import Trace, policy_hash
from pytest_procedural._traces.readers.benchmarks.tau2 import tool_schemas

_MAX_ERRORS = 10  # tau2's own default.
_IMPLEMENTATIONS = {"stock": "llm_agent", "react": "react_agent"}
_AGENT_METHODS = ("get_init_state", "generate_next_message", "set_seed", "is_stop", "stop")


class Experiment:
    def __init__(
        self,
        settings: Tau2Settings,
        selection: Selection,
        judge: Judge | None,
        cassettes: Cassettes | None,
    ) -> None:
        self._settings = settings
        self._contracts = Contracts(selection)
        self._judge = judge
        self.tasks = _tasks(settings)
        self._environments = Environments(settings)
        environment = self._environments.new(next(iter(self.tasks.values())))
        self._environment_info = environment.get_info(include_tool_info=True)
        self._tools = tool_schemas(self._environment_info.model_dump()["tool_defs"])
        self._policy: str = environment.get_policy()  # The first task's, where tasks differ.
        self._plan = selection.plan_for(Trace(policy=self._policy), settings.domain, live=True)
        if (guard := self._guard(environment)) and guard.offline_only:
            _note(f"the guard cannot see enough to check {', '.join(guard.offline_only)}.")
        self._calls = ModelCalls(cassettes)
        self._calls.install(settings.grader_model)  # Before an agent's module imports LiteLLM.
        self._make_agent = agent_factory(settings.agent)
        self._agent(environment)  # An agent that cannot be built is bad input, not a failure.
        seeds = random.Random(settings.seed)  # The seeds are drawn as tau2's runner draws them.
        self._seeds = [seeds.randint(0, 1_000_000) for _ in range(settings.trials)]

    def run(self, path: Path, concurrency: int) -> folder.SavedEpisodes:
        order = [(task, trial) for task in self.tasks for trial in range(self._settings.trials)]
        with folder.open_run(path, self._manifest(), self._header(), order) as results:
            done = len(results.rewards)
            if done:
                _note(f"resuming with {done} of {plural(len(order), 'episode')} done.")
            if graded := sum(map(builds.needs_grader, self.tasks.values())):
                grader = self._settings.grader_model.name
                _note(f"{grader} grades part of {plural(graded, 'task')}; see --grader-model.")
            try:
                with tqdm(total=len(order), initial=done, unit="episode", disable=None) as bar:
                    for simulation in self._episodes(results.pending, concurrency):
                        results.add(simulation)
                        bar.set_postfix(failed=len(results.failures), refresh=False)
                        bar.update()
            except KeyboardInterrupt:
                saved = len(results.rewards)
                _note(f"{saved} of {len(order)} are saved. The same command resumes.")
                raise
            finally:
                self._calls.closed.set()
        for model, argument in sorted(self._calls.refused):
            _note(f"{model} refused `{argument}`, so it was called without.")
        return results

    def _episodes(self, keys: list[EpisodeId], concurrency: int) -> Iterator[Json]:
        """The episodes as they finish. An executor's threads would hold up an interrupt."""
        waiting = deque(sorted(keys, key=lambda key: key[1]))  # Every task once, then again.
        finished: SimpleQueue[Json | BaseException] = SimpleQueue()

        def work() -> None:
            while not self._calls.closed.is_set():
                try:
                    key = waiting.popleft()
                except IndexError:
                    return
                try:
                    finished.put(self._episode(*key))
                except BaseException as error:
                    finished.put(error)
                    return

        for _ in keys[:concurrency]:
            threading.Thread(target=work, daemon=True).start()
        for _ in keys:
            if isinstance(outcome := finished.get(), BaseException):
                raise outcome
            yield outcome

    def _episode(self, task_id: str, trial: int) -> Json:
        settings, task = self._settings, self.tasks[task_id]
        environment = self._environments.new(task)
        tools = environment.tools

        def is_write(tool: str) -> bool:
            return bool(tools.has_tool(tool) and tools.tool_type(tool) == "write")

        seed = f"{settings.seed}/{task_id}/{trial}"
        faults = Faults(
            seed,
            unsent_rate=settings.fault_unsent,
            lost_rate=settings.fault_lost,
            is_write=is_write,
        )
        user = UserSimulator(
            tools=builds.user_tools(environment, task),
            instructions=str(task.user_scenario),
            llm=settings.user_model.name,
            llm_args=deepcopy(settings.user_model.args),
        )
        orchestrator = Orchestrator(
            domain=settings.domain,
            agent=GuardedAgent(
                self._agent(environment), self._guard(environment), faults, settings
            ),
            user=user,
            environment=environment,
            task=task,
            max_steps=settings.max_steps,
            max_errors=_MAX_ERRORS,
            seed=self._seeds[trial],
        )
        simulation = run_episode(
            orchestrator, settings, self._calls, self._environments.scoring(task)
        )
        simulation |= {"id": str(uuid.uuid4()), "trial": trial}
        if "policy" in simulation:  # Only upstream has a place for each task's own.
            simulation["policy"] = environment.get_policy()
        return simulation

    def _guard(self, environment: Any) -> Guard | None:
        if self._settings.guard == "off":
            return None
        return Guard(
            self._contracts,
            domain=self._settings.domain,
            policy=environment.get_policy(),
            tools=self._tools,
            judge=self._ask if self._judge else None,
        )

    def _ask(self, question: str, data: Any) -> float:
        """Ask the judge. A guard turns errors into vetoes, but a missing cassette ends the run."""
        assert self._judge is not None
        try:
            return self._judge(question, data)
        except InputError as error:
            raise FatalError(error) from None

    def _agent(self, environment: Any) -> Any:
        settings = self._settings
        policy = environment.get_policy() if settings.domain_policy else ""
        try:
            agent = self._make_agent(
                tools=environment.get_tools(),
                domain_policy=with_guidelines(policy, settings.guidelines),
                llm=settings.agent_model.name,
                llm_args=deepcopy(settings.agent_model.args),
            )
        except Exception as error:
            cause = redact(f"{type(error).__name__}: {error}", settings.agent_model.args)
            raise InputError(f"--agent {settings.agent}", f"cannot be built: {cause}") from error
        if missing := [name for name in _AGENT_METHODS if not hasattr(agent, name)]:
            cause = f"it has no `{missing[0]}`. Derive it from tau2's LLMAgent."
            raise InputError(f"--agent {settings.agent}", cause)
        return agent

    def _manifest(self) -> Json:
        packs = {pack.name: _hash(read_text(pack.place.file)) for pack in self._plan.packs}
        return {
            "pytest_procedural": metadata.version("pytest-procedural"),
            "tau2": builds.build(),
            "settings": without_secrets(msgspec.to_builtins(self._settings)),
            "policy": policy_hash(self._policy),
            "packs": dict(sorted(packs.items())),
            "tasks": {id: _hash(task.model_dump_json()) for id, task in self.tasks.items()},
        }

    def _header(self) -> Json:
        settings = self._settings
        agent, user = settings.agent_model, settings.user_model
        info = Info(
            git_commit="unknown",
            num_trials=settings.trials,
            max_steps=settings.max_steps,
            max_errors=_MAX_ERRORS,
            seed=settings.seed,
            agent_info=AgentInfo(
                # Readers take `solo` in this field for tau2's solo mode, so no user's name goes in.
                implementation=_IMPLEMENTATIONS.get(settings.agent, "custom_agent"),
                llm=agent.name,
                llm_args=without_secrets(agent.args),
            ),
            user_info=UserInfo(
                implementation="user_simulator",
                llm=user.name,
                llm_args=without_secrets(user.args),
                global_simulation_guidelines=get_global_user_sim_guidelines(),
            ),
            environment_info=self._environment_info,
            **without_secrets(self._environments.retrieval),
        )
        results = Results(info=info, tasks=list(self.tasks.values()), simulations=[])
        return dict(json.loads(results.model_dump_json(exclude={"simulations"})))


def _tasks(settings: Tau2Settings) -> dict[str, Any]:
    domain, split = settings.domain, settings.split
    domains = {*registry.get_domains()} & {*registry.get_task_sets()}
    if domain not in domains:
        raise InputError("--domain", f"tau2 has no domain `{domain}`.{nearest(domain, domains)}")
    load_splits = registry.get_task_splits_loader(domain)
    splits = load_splits() if load_splits else ["base"]
    if split not in splits:
        raise InputError("--split", f"{domain} has no split `{split}`.{nearest(split, splits)}")
    try:
        tasks = {task.id: task for task in registry.get_tasks_loader(domain)(task_split_name=split)}
    except (OSError, ValueError) as error:
        raise InputError(f"--domain {domain}", f"tau2 cannot load its tasks: {error}") from None
    if not tasks:
        raise InputError(f"--domain {domain}", f"tau2 has no task in its {split} split.")
    for id in settings.task_ids or ():
        if id not in tasks:
            cause = f"the {split} split of {domain} has no task `{id}`.{nearest(id, tasks)}"
            raise InputError("--task-ids", cause)
    return {id: tasks[id] for id in settings.task_ids or list(tasks)[: settings.num_tasks]}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr)
