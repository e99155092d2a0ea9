"""The `propto` command, one module a subcommand."""
