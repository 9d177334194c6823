"""The one table of options, from which pytest and the command both build theirs."""

from typing import Any, Literal, NamedTuple


class Option(NamedTuple):
    """A setting in pytest's configuration, and most often an option too.

    For the name `procedural_group_by`, pytest's option is `--procedural-group-by`, and the
    command's is `--group-by`.
    """

    kind: Literal["string", "float", "bool", "paths", "args", "linelist"]  #: pytest's ini type.
    placeholder: str | None
    help: str

    @property
    def parsing(self) -> dict[str, Any]:
        """The keywords for argparse. An option that is not given is None."""
        if self.kind == "bool":
            return {"action": "store_true", "default": None, "help": self.help}
        action = "append" if self.kind in ("paths", "args", "linelist") else "store"
        return {"action": action, "metavar": self.placeholder, "help": self.help}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


OPTIONS = {
    "traces": Option("paths", "PATH", "judge the traces in this folder or file; repeatable"),
    "contracts": Option(
        "args",
        "NAME_OR_PATH",
        "a built-in pack, a file or a folder; repeatable "
        "(default: ./contracts and the built-in packs that fit)",
    ),
    "procedural_items": Option(
        "string", "pair|trace", "one item per trace and contract, or per trace"
    ),
    "procedural_gate": Option("string", "snapshot|strict|regression|off", "what fails the run"),
    "procedural_severity": Option(
        "string", "minor|major|critical", "the least that counts in figures, gates and exit status"
    ),
    "procedural_level": Option(
        "float", "P", "the regression gate's false-alarm rate (default: 0.05)"
    ),
    "procedural_max_missing": Option(
        "float", "SHARE", "how much of a run may be left out, or its evidence lost (default: 0.25)"
    ),
    "procedural_snapshots": Option(
        "string", "DIR", "where snapshots are kept (default: snapshots)"
    ),
    "procedural_baseline": Option(
        "linelist",
        "NAME",
        "gate against this snapshot, not a run's own; `NAME run=PATTERN` for some runs; repeatable",
    ),
    "procedural_group_by": Option("string", "FIELDS", "name and merge runs by, say, domain,model"),
    "procedural_shard": Option("string", "I/N", "judge only this machine's part"),
    "procedural_workers": Option(
        "string", "N", "how many processes judge large inputs (default: one per core, up to 8)"
    ),
    "procedural_executor": Option(
        "string", "MODULE:NAME", "judge on this executor, or on the one that this function makes"
    ),
    "procedural_json": Option("string", "FILE", "write the JSON report"),
    "procedural_markdown": Option("string", "FILE", "write a Markdown summary"),
    "procedural_html": Option("string", "FILE", "write the HTML report"),
    "procedural_record": Option("string", "DIR", "save the conversations that the fixture sees"),
    "procedural_judge": Option("string", "MODEL", "the model for contracts that ask one"),
    "procedural_judge_url": Option("string", "URL", "the judge's OpenAI-compatible endpoint"),
    "procedural_cassettes": Option("string", "DIR", "keep models' answers here"),
    "procedural_replay": Option("bool", None, "use only the kept answers"),
}
#: A team's policy is reviewed with its code, so these settings have no option.
POLICY = {
    "procedural_never": Option("args", None, "contracts that may never fire, snapshot or not"),
    "procedural_warn": Option("args", None, "contracts whose fires only warn"),
    "procedural_off": Option("args", None, "contracts that are switched off"),
    "procedural_allow_unknown": Option("args", None, "contracts that may be unknown"),
    "procedural_severities": Option("linelist", None, "such as `retail.cancel-reason = critical`"),
    "procedural_floors": Option("linelist", None, "such as `joint^1 >= 0.6`"),
    "procedural_waivers": Option(
        "linelist", None, 'such as `retail.cancel-reason task=7 reason="..."`'
    ),
}
