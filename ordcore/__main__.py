"""`python -m ordcore` is the `ordcore` command."""

from ordcore.cli.main import main

main()
