from zoo.commands.main import launch

raise SystemExit(launch())
