"""Generated languages: the paper's, and those that users declare."""
