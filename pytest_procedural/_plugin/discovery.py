"""Decides which of the YAML files that pytest comes across are ours to collect."""

from pathlib import Path

import pytest

from pytest_procedural._base.errors import InputError


def is_collected(path: Path, session: pytest.Session) -> bool:
    """Whether the project lists this file as a pack, or it is a pack where packs are expected.

    Any other file is left to pytest, even on the command line, since another plugin may want it.
    """
    config = session.config
    named = [config.invocation_params.dir / name for name in config.option.contracts or ()]
    named += [config.rootpath / name for name in config.getini("contracts") or ()]
    if path in named:
        return True
    above_root = config.rootpath.parents
    in_folder = any(f.name == "contracts" and f not in above_root for f in path.parents)
    if not (in_folder or any(map(path.is_relative_to, named)) or session.isinitpath(path)):
        return False
    from pytest_procedural._engine.packs.discovery import is_pack  # This loads the language.

    try:
        return is_pack(path)
    except InputError:
        return False  # An unreadable file may not be ours. Loading the folder's packs reports it.
