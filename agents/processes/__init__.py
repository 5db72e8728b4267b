"""Where work runs: this machine's cores, child processes and Ray."""
