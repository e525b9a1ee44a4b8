from browserfetch.cli import main

main(prog_name="browserfetch")
