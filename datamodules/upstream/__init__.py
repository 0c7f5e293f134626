"""Fetches the real-data corpora from where their makers keep them."""
