"""Turns CoNLL-U treebanks into phrases, clauses, roles and links."""
