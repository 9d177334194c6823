"""Compares and updates a run's snapshot through syrupy.

syrupy's fixture plays no part, since a project may have another by that name.
"""

from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import Any

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollections
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation
from syrupy.session import SnapshotSession

from pytest_procedural._audit.gate.gate import Assessment
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_text, write_text
from pytest_procedural._base.text import printable

_DIFF_LINES = 60


def settle_snapshot(item: pytest.Item, assessment: Assessment) -> list[str]:
    """Writes the snapshot if that is due, and returns the lines of the item's failure, if any."""
    failures = [*assessment.failures["snapshot"]]
    # A snapshot that could not be read must not reach syrupy, which would overwrite it.
    if assessment.must_not_write:
        return failures
    # A session of its own writes at once, so that a file that cannot be written fails this item.
    session = SnapshotSession(pytest_session=item.session)
    assertion = SnapshotAssertion(
        session=session,
        extension_class=RunSnapshotExtension,
        test_location=PyTestLocation(item),
        update_snapshots=assessment.writes,
    )
    if assertion != assessment and not failures:
        failures.append(f"{assessment.path}: {assertion.executions[0].exception}")
    try:
        session.flush_snapshot_write_queue()
    except InputError as error:
        return [str(error)]
    if summary := getattr(item.config, "_syrupy", None):  # Absent under `-p no:syrupy`.
        summary.register_request(assertion)
    return [*failures, *_diff(assessment)] if failures else []


def _diff(assessment: Assessment) -> list[str]:
    if not assessment.shows_diff:
        return []
    try:
        old, new = read_text(assessment.path).splitlines(), assessment.text.splitlines()
    except InputError:
        return []
    lines = unified_diff(old, new, str(assessment.path), "this run", n=0, lineterm="")
    return ["", *map(printable, islice(lines, _DIFF_LINES))]


class RunSnapshotExtension(SingleFileSnapshotExtension):
    """One text file per run, wherever the gate says it belongs."""

    file_extension = "txt"
    _assessment: Assessment

    def serialize(self, data: Any, **_: Any) -> str:
        self._assessment = data
        return str(data.text)

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        """Short of an update, only a difference that fails the gate is a mismatch."""
        if self._assessment.writes:
            return bool(serialized_data == snapshot_data)
        return not self._assessment.failures["snapshot"]

    @classmethod
    def get_location(cls, *, test_location: Any, index: Any) -> str:
        item = test_location.item
        return str(item.config.invocation_params.dir / item.assessment.path)

    @classmethod
    def get_snapshot_name(cls, *, test_location: Any, **_: Any) -> str:
        return str(test_location.snapshot_name)  # Not a file's name, so it needs no cleaning.

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        """Find no snapshots, since syrupy would delete those of the runs that were not selected."""
        return SnapshotCollections()

    def read_snapshot_data_from_location(self, *, snapshot_location: str, **_: Any) -> str | None:
        path = Path(snapshot_location)
        return read_text(path) if path.exists() else None

    @classmethod
    def write_snapshot(cls, *, snapshot_location: str, snapshots: Any, **_: Any) -> None:
        """Writes the file. syrupy's own method warns if it is not named after a test module."""
        ((text, _location, _index),) = snapshots
        write_text(Path(snapshot_location), text)
