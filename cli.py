"""In a checkout, `python cli.py ...` is `zoo ...`."""

from zoo.commands.main import launch

if __name__ == "__main__":
    raise SystemExit(launch())
