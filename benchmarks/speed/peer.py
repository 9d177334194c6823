"""Sponsio's fastest offline and live paths, with its own tau2 contracts."""

from __future__ import annotations

import json
import os
from pathlib import Path
from time import process_time
from typing import Any

import yaml

from pytest_procedural._traces.model import Message, Trace


class Sponsio:
    def __init__(self, scratch: Path) -> None:
        os.environ["HOME"] = str(scratch)  # It logs there.
        import sponsio
        from sponsio.config import config_to_system, load_config

        library = Path(sponsio.__file__).parent / "contracts/benchmark/tau2_bench.yaml"
        self._files, self._contracts = {}, {}
        for domain in ("retail", "airline", "telecom"):
            config = yaml.safe_load(library.read_text())
            (agent,) = config["agents"].values()
            wanted = (f"tau2/{domain}/", "tau2/cross/")
            agent["contracts"] = [
                entry for entry in agent["contracts"] if any(w in json.dumps(entry) for w in wanted)
            ]
            config["agents"] = {"agent": agent}
            self._files[domain] = scratch / f"sponsio-{domain}.yaml"
            self._files[domain].write_text(yaml.safe_dump(config))
            self._contracts[domain] = config_to_system(load_config(self._files[domain])).contracts

    def check(self, domain: str, trace: Trace) -> float:
        """CPU seconds to judge a trace, not counting the time to turn it into events."""
        from sponsio.models.trace import Event
        from sponsio.models.trace import Trace as Events
        from sponsio.runtime.verifier import TraceVerifier

        turns = (m for m in trace.messages if isinstance(m, Message) and m.by == "agent")
        events = Events(
            events=[
                Event(ts=ts, agent="agent", event_type="tool_call", tool=call.tool, args=call.args)
                for ts, call in enumerate(call for turn in turns for call in turn.calls)
            ]
        )
        start = process_time()
        verifier = TraceVerifier(backend="recursive")
        verifier.sync_from_contracts(events, self._contracts[domain])
        for contract in self._contracts[domain]:
            verifier.check_contract(contract, include_liveness=True)
        return process_time() - start

    def guard(self, domain: str) -> Any:
        import sponsio

        return sponsio.Sponsio(
            config=str(self._files[domain]),
            agent_id="agent",
            mode="enforce",
            dashboard=False,
            tag_outputs=False,
            verbose=False,
            init_banner=False,
            auto_summary=False,
        )
