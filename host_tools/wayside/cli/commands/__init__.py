"""One module a subcommand. Each defines `command` and imports heavy libraries inside it."""
