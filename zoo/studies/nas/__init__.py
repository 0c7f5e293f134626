"""Park, Shin and Yoo's experiment, and those that they propose."""
