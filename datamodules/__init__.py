"""Corpus generators, file readers and LightningDataModules. Nothing here imports `zoo`."""
