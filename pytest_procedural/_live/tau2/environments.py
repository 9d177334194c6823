"""Each task's environment, built as tau2's own runner builds it."""

from importlib import import_module
from typing import Any

from tau2.registry import registry

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import clip
from pytest_procedural._engine.judge.secrets import redact
from pytest_procedural._live.tau2 import builds
from pytest_procedural._live.tau2.settings import Tau2Settings

_BANKING = "banking_knowledge"  # The one domain whose agent searches documents.


class Environments:
    def __init__(self, settings: Tau2Settings) -> None:
        self._domain = settings.domain
        self._config = None
        if settings.retrieval_config or settings.retrieval_config_kwargs:
            _check_retrieval(settings)
        if builds.is_upstream():
            self._config = import_module("tau2.data_model.simulation").TextRunConfig(
                domain=settings.domain,
                retrieval_config=settings.retrieval_config,
                retrieval_config_kwargs=settings.retrieval_config_kwargs,
            )

    @property
    def retrieval(self) -> Json:
        """The retrieval settings in force, tau2's default included, by their names in `Info`."""
        names = ("retrieval_config", "retrieval_config_kwargs")
        return {name: value for name in names if (value := getattr(self._config, name, None))}

    def new(self, task: Any) -> Any:
        try:
            return registry.get_env_constructor(self._domain)(**self._arguments(task))
        except Exception as error:
            raise InputError(f"--domain {self._domain}", self._cause(error)) from error

    def scoring(self, task: Any) -> Json:
        """The keywords with which the evaluator builds the same environment again."""
        return {"env_kwargs": arguments} if (arguments := self._arguments(task)) else {}

    def _arguments(self, task: Any) -> Json:
        """In banking they name the reads that the task requires, which count towards its reward."""
        if self._config is None:
            return {}
        return dict(import_module("tau2.runner.build")._build_env_kwargs(self._config, task))

    def _cause(self, error: Exception) -> str:
        why = clip(redact(f"{type(error).__name__}: {error}", {}), 400).rstrip(". \n")
        cause = f"tau2 cannot build its environment: {why}."
        if variant := self.retrieval.get("retrieval_config"):
            cause += (
                f" The retrieval variant is `{variant}`. `--retrieval-config bm25` needs only "
                "`pip install rank-bm25`, and `golden_retrieval` needs nothing."
            )
        return cause


def _check_retrieval(settings: Tau2Settings) -> None:
    if settings.domain != _BANKING:
        raise InputError("--retrieval-config", f"only the domain {_BANKING} has retrieval.")
    known = import_module(f"tau2.domains.{_BANKING}.retrieval").get_all_variant_names()
    if (name := settings.retrieval_config) and name not in known:
        raise InputError("--retrieval-config", f"tau2 has no `{name}`.{nearest(name, known)}")
