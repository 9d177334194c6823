"""The guard asks the monitor that judges recorded traces before a live message is sent."""
