"""`procedural export`: copies guards' journals from Redis to a folder, where they can be judged."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import named_path, write_text
from pytest_procedural._live.guard.stores.opening import is_redis_url
from pytest_procedural._live.guard.stores.store import StoreError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="as in `Guards(logs=URL)`")
    parser.add_argument("folder", metavar="DIR", help="gets one file for each conversation")


def run(arguments: Namespace) -> int:
    if not is_redis_url(arguments.url):
        raise InputError("export", "give the URL of Redis first, such as `redis://host:6379/0`.")
    from pytest_procedural._live.guard.stores.redis import RedisStore

    store, folder = RedisStore(arguments.url), named_path(arguments.folder, "export")
    try:
        if not (names := store.names()):
            raise InputError("export", f"{store.where} holds no journal.")
        for name in names:
            text = b"\n".join([*store.lines(name).read(0), b""]).decode(errors="replace")
            write_text(folder / Path(f"{name}.jsonl").name, text, private=True)
    except StoreError as error:
        raise InputError("export", f"{error}.") from None
    print(f"Journals written to {arguments.folder}: {len(names)}")
    return 0
