"""Errors, text, safe writes and hub transfers, which models and corpora share."""
