"""A command's words, parsed into its flags, their values and its arguments."""

from typing import Any, NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import Opaque

ShellWord = str | Opaque

_SEARCH = "-A -B -C -e -f -m --regexp --context --after-context --before-context --max-count"
#: The flags that take a value, by program or by program and subcommand. Others take none.
#: With `?`, a flag has a value only if that is joined to it, as in `-uno`.
_TAKE_VALUES = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -t --message --file --author --date --fixup --squash --trailer -u? -S?",
    "git push": "-o --push-option --repo --receive-pack",
    "git clone": "-b --branch --depth --filter",
    "git worktree": "-b -B --reason",
    "git stash": "-m --message",
    "git merge": "-m -F -s -X",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
    "doas": "-u -C",
    "env": "-u -C -S --unset --chdir --split-string",
    "timeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "ionice": "-c -n",
    "flock": "-w -E --timeout --wait",
    "strace": "-e -o -p -s",
    "dotenv": "-e",
    **dict.fromkeys(("su", "runuser", "script"), "-c"),
    "read": "-d -n -p -t -u",
    "watch": "-n",
    "time": "-f -o",
    "exec": "-a",
    "stdbuf": "-i -o -e",
    "xargs": "-I -n -P -L -d -a -s -E",
    "npx": "-p --package",
    "uv": "-p --python --with --extra --group --project --directory --package --env-file",
    "uvx": "-p --python --with --from",
    "conda": "-n -p --name --prefix",
    "python": "-W -X",
    "sh": "-o -O --rcfile",
    "npm": "-w --prefix --workspace",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "make": "-C -f",
    "docker": "-H --host --context",
    "docker-compose": "-f -p --file --project-name --project-directory --profile --env-file",
    "docker run": "-e -l -m -p -u -v -w --env --env-file --label --memory --cpus --publish --user "
    "--volume --mount --workdir --name --network --platform --entrypoint --add-host --gpus",
    "gradle": "-x --exclude-task",
    "coverage": "--source --rcfile",
    "head": "-n -c",
    "tail": "-n -c",
    "nl": "-b -n -s -v -w",
    "cut": "-b -c -d -f",
    "sort": "-k -o -t",
    "sed": "-e -f --expression --file",
    "perl": "-e -E -I -M",
    "awk": "-F -f -v",
    "jq": "--indent",
    "diff": "-I -U -x --exclude",
    "grep": f"{_SEARCH} --include --exclude --exclude-dir",
    "rg": f"{_SEARCH} -d -g -j -M -r -t -T --glob --iglob --type --type-not --max-depth --color "
    "--max-columns --sort --replace",
    "cp": "-t --target-directory",
    "mv": "-t --target-directory",
    "install": "-t -m -o -g",
    "rsync": "-e --exclude --include",
    "tar": "-C -f --directory",
    "unzip": "-d",
    "mkdir": "-m",
    "touch": "-d -r -t",
    "truncate": "-s -r",
    "curl": "-o --output -H -d -X -u",
    "wget": "-O --output-document",
}
_VALUED_FLAGS = {name: frozenset(flags.split()) for name, flags in _TAKE_VALUES.items()}
_ALIASES = {
    **dict.fromkeys(("bash", "zsh", "dash", "ksh", "ash"), "sh"),
    **dict.fromkeys(("egrep", "fgrep"), "grep"),
    **{"gsed": "sed", "gawk": "awk", "gtimeout": "timeout", "py": "python"},
    **{"gradlew": "gradle", "podman": "docker", "podman-compose": "docker-compose"},
}

_NUMBER_THEN_FLAGS = LazyRegex(r"(-\d+)([A-Za-z].*)")  # As in `perl -0pi`.
#: A command as expressions see it.
Command = dict[str, Any]


class Options(NamedTuple):
    #: `-rf` gives `-r` and `-f`. A word that may or may not be a flag comes last.
    flags: list[ShellWord]
    values: list[tuple[str, ShellWord]]  #: Each flag that has a value, with that value.
    args: list[ShellWord]

    def has(self, *flags: str) -> bool:
        return any(type(flag) is str and flag in flags for flag in self.flags)

    def values_of(self, *flags: str) -> list[ShellWord]:
        return [value for flag, value in self.values if flag in flags]


def family(program: ShellWord) -> str:
    """One name for the programs that read their words alike, or nothing if it is not known."""
    if isinstance(program, Opaque):
        return ""
    return "python" if program.rstrip("0123456789.") == "python" else _ALIASES.get(program, program)


def parse_options(
    program: ShellWord, words: list[ShellWord], *, stop_at_argument: bool = False
) -> Options:
    """With `stop_at_argument`, no flag is read after the first argument, as for `sudo`."""
    name = family(program)
    valued = _VALUED_FLAGS.get(name, frozenset())
    found, unsure, rest = Options([], [], []), [], iter(words)
    for word in rest:
        text = word.start if isinstance(word, Opaque) else word
        if text == "--" and type(word) is str:
            break
        if text.startswith("-") and (flags := _flags(text, valued)):
            found.flags.extend(flag for flag, _ in flags)
            last, value = flags[-1]
            if isinstance(word, Opaque) and value is None and last not in valued:
                unsure.append(word)
            elif isinstance(word, Opaque):
                found.values.append((last, word))
            elif value is not None or last in valued:
                found.values.append((last, next(rest, "") if value is None else value))
            continue
        if isinstance(word, Opaque) and text in ("", "-") and not word.is_name:
            unsure.append(word)
        elif not found.args:
            valued |= _VALUED_FLAGS.get(f"{name} {text}", frozenset())
        found.args.append(word)
        if stop_at_argument:
            break
    found.args.extend(rest)
    found.flags.extend(unsure)
    return found


def _flags(word: str, valued: frozenset[str]) -> list[tuple[str, str | None]]:
    """The flags in one word, each with the value that is joined to it."""
    if word.startswith("--"):
        flag, equals, value = word.partition("=")
        return [(flag, value if equals else None)]
    flags: list[tuple[str, str | None]] = []
    if joined := _NUMBER_THEN_FLAGS.fullmatch(word):
        return [(joined[1], None), *_flags(f"-{joined[2]}", valued)]
    for position, letter in enumerate(word[1:], 2):
        if (flag := f"-{letter}") in valued or f"{flag}?" in valued:
            return [*flags, (flag, word[position:] or None)]
        if not letter.isalpha():
            return [*flags, (word, None)]
        flags.append((flag, None))
    return flags
