import json

import click

from browserfetch.cli.session_client import ask, folder, locked


@click.command("sessions")
@click.option("--close", metavar="NAME", multiple=True, help="End this session, with its logins.")
@click.option("--close-all", is_flag=True, help="End every session.")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
def command(close: tuple[str, ...], close_all: bool, as_json: bool) -> None:
    """List or close the sessions that --session started.

    A session ends by itself after an idle hour, or after BROWSERFETCH_IDLE_TIMEOUT seconds.
    """
    try:
        with locked(folder()):
            names = sorted({file.stem for file in folder().iterdir()})
    except OSError as error:
        raise click.ClickException(f"{folder()} cannot be opened: {error.strerror}.") from None
    if close or close_all:
        for name in names if close_all else close:
            with ask(name, {"close": True}) as answered:
                told = f"Closed {name}." if answered else f"No session {name} is running."
                click.echo(told, err=True)
        return
    running = []
    for name in names:
        with ask(name, {"status": True}) as answered:
            if answered:
                status = answered[0]
                running.append({"name": name} | {k: status[k] for k in ("pid", "idle", "logins")})
    if as_json:
        click.echo(json.dumps(running))
    elif not running:
        click.echo("No session is running. --session NAME starts one.", err=True)
    for each in [] if as_json else running:
        logins = f"logins: {', '.join(each['logins'])}" if each["logins"] else "no logins"
        click.echo(f"{each['name']}\tpid {each['pid']}\tidle {each['idle']:.0f} s\t{logins}")
