from reader_samples import STORY, as_atif, calls, read_one, story


def test_atif_sub_agents_and_merged_steps(tmp_path):
    trajectory = as_atif() | {"subagent_trajectories": [as_atif() | {"trajectory_id": "s"}]}
    step = trajectory["steps"][3]
    step["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "s"}]
    step["llm_call_count"] = 2
    trace = read_one(tmp_path, trajectory)
    assert [call.tool for call in calls(trace)] == ["get_order", "get_user", "cancel"] * 2
    assert [line[0] for line in story(trace)].count("user") == 1
    assert "batches" in trace.gaps


def test_copied_context_is_no_second_call(tmp_path):
    document = as_atif()
    copies = [{**step, "is_copied_context": True} for step in document["steps"]]
    for steps in (document["steps"] + copies, copies):
        trace = read_one(tmp_path, {**document, "steps": steps})
        assert (story(trace), trace.unread) == (STORY, ())


def test_steps_in_other_files_are_unread(tmp_path):
    document = as_atif() | {"continued_trajectory_ref": "next.json"}
    document["steps"][0]["step_id"] = 12
    [result] = document["steps"][3]["observation"]["results"]
    result["subagent_trajectory_ref"] = [{"trajectory_path": "helper.json"}]
    assert [part.reason for part in read_one(tmp_path, document).unread] == [
        "the history is trimmed: its first message has the number 12",
        "message 3 ran a sub-agent whose steps are not in this file",
        "the trajectory goes on in another file",
    ]
