"""The pytest plugin: a thin front over the audit and the gate.

It leans on these undocumented names. `tests/plugin` fails if one goes, and CI runs it on the oldest
and the newest versions that we allow.

session.py
    `TerminalReporter.stats[""]`: dropping passed setups keeps the failure summary linear.
    `Config.args`, as a list to change: item ids name no file.
    xdist's `workerinput` (in recording.py too): the workers get the verdicts.
    The options `inifilename`, `rootdir` and `collectonly` (in settings.py too).
folding.py
    `TestReport._pdbshown`: pytest then lists a failure without printing it.
junit.py
    `LogXML`: the public fixtures do not work under xdist.
quarantine.py, _entry.py
    `Config.known_args_namespace`, and that a `conftest.py` whose path is a plugin's name is
    skipped: nothing among the traces is executed.
nodes.py
    `Node.ihook`, `Item.location` and `MarkDecorator.mark`: the many items belong to no folder.
explained.py
    `Function`'s `fixturenames`, `funcargs` and `obj`, imitated: hooks read them of every item.
trials.py
    `Metafunc.fixturenames`, as a list to change: the marker repeats a test that takes no argument.
snapshots.py
    syrupy's `SnapshotSession`, `SnapshotAssertion` and `PyTestLocation`, made by us: the fixture
    may be a project's own, and would bring autouse fixtures along.
    `Config._syrupy`: syrupy's summary counts our snapshots.
    The extension's methods for locations, names, reading and writing: one file for each run, and
    none deleted.
"""
