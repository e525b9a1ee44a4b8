from browserfetch.cli import run

run()
