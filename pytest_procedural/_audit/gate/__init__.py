"""What fails a run: snapshots, the team's policy, and the gates that apply them."""
