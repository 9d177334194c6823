"""The one monitor that judges recorded traces and live conversations alike."""
