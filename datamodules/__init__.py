"""Corpus generators, file readers and LightningDataModules."""
