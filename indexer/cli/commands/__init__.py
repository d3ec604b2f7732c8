"""The commands, by task. Each imports its machinery when it runs, so that `scavo --help` is instant."""
