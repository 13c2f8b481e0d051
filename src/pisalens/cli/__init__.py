"""The command line. Each command is made from the request of its name."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from pisalens._version import __version__
from pisalens.cli.overview import find_command, overview
from pisalens.errors import InputError
from pisalens.garbage import collect_garbage_rarely, importing


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 2 on bad input, after one message that names the cause."""
    if arguments is None:
        collect_garbage_rarely()
    _prepare_streams()
    try:
        _run(sys.argv[1:] if arguments is None else list(arguments), arguments is None)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error), 2)
    except SystemExit as stop:  # argparse leaves in this way after printing help.
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return _fail("Stopped. The same command resumes from the tasks that had finished.", 130)
    except UnicodeEncodeError as error:
        return _fail(f"{error.object[:80]!a} is not valid text. Type it again, in UTF-8.", 2)
    except MemoryError:
        return _fail("There is not enough memory. Choose fewer --countries, or fewer --jobs.", 2)
    except BrokenPipeError:
        pass
    except OSError as error:
        return _fail(f"{error.filename or 'Output'}: {error.strerror or error}.", 2)
    finally:
        _flush_streams()
    return 0


def _run(words: list[str], is_own_process: bool) -> None:
    if words == ["--version"]:
        print(__version__)
        return
    if not words or words[0] in ("-h", "--help"):
        print(overview())
        return
    with importing() if is_own_process else nullcontext():
        from pisalens.cli.commands import run_command
        from pisalens.cli.flags import with_flags

        kind = find_command(words[0])
    try:
        run_command(kind, words[1:])
    except InputError as error:
        raise InputError(with_flags(str(error), kind)) from error


def _prepare_streams() -> None:
    """Make printing safe where a stream is closed, or the console lacks some characters."""
    # In this order, each gets its own descriptor back, which a file of results would else take.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="replace", closefd=False))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _flush_streams() -> None:
    """Drop what cannot be written, or Python tries again as it exits and prints a traceback."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str, code: int) -> int:
    from pisalens.cli.output import tell

    with suppress(OSError):
        tell(f"Error: {message}" if code == 2 else message)
    return code
