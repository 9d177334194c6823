"""The form `confirmed`: the user was asked, and agreed."""
