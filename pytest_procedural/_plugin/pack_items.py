"""Collects the examples inside a pack as tests."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from pytest_procedural._audit.excerpts import transcript
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import printable
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.packs.examples import Example, examples, run_example
from pytest_procedural._engine.packs.loader import Loader
from pytest_procedural._plugin.explained import Explained, ExplainedItem, OrdinaryNode
from pytest_procedural._plugin.settings import Settings


class PackFile(OrdinaryNode, pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        settings = Settings(self.config)
        try:
            pack = Loader(settings.functions).file(settings.shown(self.path))
            found = [*examples(pack)]
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for example in found:
            item = ExampleItem.from_parent(self, name=f"{example.contract.id}[{example.name}]")
            item.pack, item.example, item.settings = pack, example, settings
            yield item


class ExampleItem(ExplainedItem):
    pack: Pack
    example: Example
    settings: Settings

    def runtest(self) -> None:
        example, contract = self.example, self.example.contract
        try:
            outcome = run_example(self.pack, example, self.settings.judge)
        except InputError as error:
            raise Explained(str(error)) from None
        if (verdict := outcome.verdict(contract)) == example.verdict:
            return
        reason = printable(str(outcome.unknown.get(contract, "")))
        if verdict == "unknown" and contract.reads.asks_judge and not self.settings.judge:
            pytest.skip(reason)
        fires = [*map(to_fire, outcome.breaches)]
        lines = [
            f"{example.place}: expected {example.verdict}, but {contract.id} is {verdict}.",
            "",
        ]
        lines += transcript(example.trace, fires, [self.pack], width=100, limit=300)
        if reason:
            lines += ["", f"unknown at {reason}"]
        raise Explained("\n".join(lines))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.example.place.line - 1, f"{self.name} "
