"""The parser of real text, trained on treebanks."""
