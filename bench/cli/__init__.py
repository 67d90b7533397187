"""The command line: one table of commands, printing, and the exit status."""
