from bank import PACK

EXAMPLES = """\
    if_unseen: unknown
    examples:
      pass: |
        get_account(id="A") -> {"id": "A", "balance": 5}
        pay(account="A", amount=5)
      fire: pay(account="A", amount=9)
"""


def test_a_packs_examples_are_tests(anywhere):
    anywhere.write("contracts/bank.yaml", PACK + EXAMPLES)
    anywhere.write("contracts/openapi.yaml", "openapi: 3.1.0")
    result = anywhere.pytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        [
            "contracts/bank.yaml:21: expected violated, but bank.within-balance is unknown.",
            "unknown at message 0: *never looked up*",
        ]
    )
    anywhere.pytest("contracts/bank.yaml::bank.within-balance[pass-1]").assert_outcomes(passed=1)


def test_an_unreadable_example_names_its_line(project):
    project.write("contracts/bank.yaml", PACK + EXAMPLES.replace("amount=9)", "amount=9"))
    project.pytest().stdout.fnmatch_lines(["contracts/bank.yaml:21: *no closing bracket*"])
