"""A Markdown page for a pack: the policy's rules, and what checks each."""

from collections import defaultdict

from pytest_procedural._authoring.coverage import Account, accounts, policy_files, tally
from pytest_procedural._base.markdown import escape, table_row
from pytest_procedural._base.text import plural
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.packs.domains import domains_of

#: The first line of every page. A file without this line is someone's own.
MARK = "<!-- Written by `procedural lint --docs`. Edit the pack, not this page. -->"


def page(pack: Pack) -> str:
    rows: dict[str, list[str]] = defaultdict(list)
    for contract in pack.contracts:
        rows[contract.spec.source or ""].append(table_row(escape(contract.says), _check(contract)))
    for rule in pack.spec.undecidable:
        says = escape(rule.says or "; ".join(rule.rests_on))
        rows[rule.source].append(table_row(says, f"Not checked. {escape(rule.why)}"))
    blocks = [MARK, f"# The `{pack.name}` pack", escape(pack.spec.about or ""), _summary(pack)]
    for heading in sorted(rows, key=lambda heading: not heading):
        blocks.append(f"## {escape(heading) or ('Other rules' if len(rows) > 1 else 'Rules')}")
        head = ["| Rule | Contract, or why a trace cannot decide it |", "|---|---|"]
        blocks.append("\n".join(head + rows[heading]))
    for path, outline in policy_files(pack):
        found = accounts(outline, [pack])
        table = [
            "| Line | Under | Rule | Accounted for by |",
            "|--:|---|---|---|",
            *map(_row, found),
        ]
        blocks += [f"## Coverage of {escape(path.name)}", f"{tally(found)}.", "\n".join(table)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _row(account: Account) -> str:
    ids = ", ".join(f"`{contract.id}`" for contract in account.contracts)
    reasons = " ".join(f"Not checked. {escape(reason.why)}" for reason in account.reasons)
    rule = account.rule
    by = ids or reasons or "**Nothing**"
    return table_row(str(rule.line), escape(account.under), escape(rule.text), by)


def _summary(pack: Pack) -> str:
    spec = pack.spec
    counts = plural(len(pack.contracts), "contract")
    if spec.undecidable:
        counts += f", and {plural(len(spec.undecidable), 'rule')} that a trace cannot decide"
    facts = {
        "Holds": counts,
        "Used": "only when named or included" if spec.opt_in else "",
        "Domains": escape(", ".join(domains_of(pack))),
        "Includes": ", ".join(f"`{included.name}`" for included in pack.includes),
        "Written for the policy texts": escape(", ".join(spec.policies)),
    }
    return "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)


def _check(contract: Contract) -> str:
    switch = "" if contract.spec.enabled else ", switched off"
    return f"`{contract.id}` ({contract.spec.severity}, {escape(contract.category)}{switch})"
