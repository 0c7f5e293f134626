"""Patterns of phrases, labelled by small grammars of word order."""
