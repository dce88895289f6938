"""What every command shares: requirements, results, files, settings and processes."""
