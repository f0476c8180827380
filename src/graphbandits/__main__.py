from graphbandits.cli.main import command

raise SystemExit(command())
