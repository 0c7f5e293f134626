"""A large network that labels text for the incremental parser to learn from."""
