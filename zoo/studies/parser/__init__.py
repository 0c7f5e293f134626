"""The experiments of Jain and Waibel's section 4."""
