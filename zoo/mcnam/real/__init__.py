"""MCNAM carried to real languages."""
