"""The command line: one thin file a command."""


def main() -> None:
    # Imported here, so that a child of `multiprocessing`, which imports `__main__`, skips it.
    from steadyframe.cli.app import run_command_line

    run_command_line()
