from reader_samples import as_voice, read_one, simulation, story

from pytest_procedural._traces.readers.runs import load_traces


def test_voice_turns_survive_overlap_and_end_at_a_call(tmp_path):
    def tick(agent="", user=""):
        return {"agent_chunk": {"content": agent}, "user_chunk": {"content": user}}

    speech = [tick("Sh"), tick("all", "Mm."), tick(" I?"), *[tick()] * 3, tick(user="W")]
    ticks = [*speech, tick(user="ell"), as_voice()["ticks"][-1], tick(user=" yes")]
    assert [line[:2] for line in story(read_one(tmp_path, simulation(None, ticks=ticks)))] == [
        ("agent", "Shall I?"),
        ("user", "Mm."),
        ("user", "Well"),
        ("agent", ""),
        ("cancel", "done"),
        ("user", "yes"),
    ]


def test_voice_fragments_become_turns(shared):
    [run] = load_traces(shared / "traces/tau2-odd/voice-bare-simulation.json")
    turns = story(run.traces[0])
    assert turns[1] == ("user", "Um, hi. I want to exchange my Fleece Jacket.", [])
    assert turns[5] == ("find_user_id_by_email", "Error: User not found", True)
    assert [turn[0] for turn in turns].count("user") == 5  # As its `total_user_turns` says.


def test_a_run_is_voice_by_its_ticks_or_its_mode(tmp_path):
    said = [{"role": "assistant", "content": "Hello"}]
    assert read_one(tmp_path, as_voice()).voice
    assert read_one(tmp_path, simulation(said, mode="full_duplex")).voice
    assert not read_one(tmp_path, simulation(said, mode="half_duplex")).voice
