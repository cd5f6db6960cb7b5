"""Play one conversation: the settings, the user, the judge and the loop."""
