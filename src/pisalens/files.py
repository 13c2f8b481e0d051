"""Writing files so that they appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pisalens.errors import InputError


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn a full disk or a missing permission into one clear error."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        raise InputError(
            f"Cannot write to {place}: {cause}. Free some space, or choose another folder."
        ) from error


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `target` once the block has succeeded."""
    draft = target.with_name(f".{target.stem}.{os.getpid()}.draft{target.suffix}")
    try:
        with writing(target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
