"""Pays into shared conversations until it is killed. It takes the logs, its notes and a seed."""

import itertools
import os
import random
import sys
import time
from contextlib import suppress

from guard_samples import bank, pay

from pytest_procedural import Blocked, Guards

CONVERSATIONS = ["ada", "bob", "eve"]


def work(logs, notes, seed):
    # Only the ledger is left to stop a repeat, and guards keep leaving memory.
    guards = Guards(bank(), logs=logs, keep=2, modes={"bank.*": "observe"})
    chance, file = random.Random(seed), os.open(notes, os.O_WRONLY | os.O_APPEND)

    def send(account, amount):
        os.write(file, f"ran {account} {amount}\n".encode())
        time.sleep(chance.random() / 100)
        return f"Paid {amount} by {seed}."

    for step in itertools.count():
        name = chance.choice(CONVERSATIONS)
        # All workers try the same few payments at any time, so that they race.
        guard, amount = guards.open(name), int(time.time() * 20) + chance.randrange(2)
        with suppress(Blocked):
            if chance.random() < 0.5:
                answer = guard.wrap({"pay": send})["pay"](name, amount)
            elif guard.propose(pay(amount, id := f"{seed}-{step}", name)):
                permit = guard.admit("pay", {"account": name, "amount": amount}, id=id)
                permit.finish(answer := send(name, amount))
            else:
                continue
            os.write(file, f"finished {name} {answer}\n".encode())
        time.sleep(chance.random() / 100)


if __name__ == "__main__":
    work(*sys.argv[1:])
