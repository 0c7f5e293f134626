"""What a network needs while it runs: threads, batches, memory, precision and schedules."""
