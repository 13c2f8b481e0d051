"""Downloads a cycle or the indicators, resuming where an earlier attempt stopped."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx

from pisalens.data.archives import File, members
from pisalens.data.downloads import find_download
from pisalens.errors import InputError
from pisalens.files import writing
from pisalens.progress import progress

ATTEMPTS = 3


class _UnavailableError(Exception):
    """An address that gave something other than its file."""


def fetch(
    what: str | int,
    *,
    out: str | Path | None = None,
    cognitive: bool = False,
    mirror: str | None = None,
) -> Path:
    """Download a cycle, such as `2018`, or `indicators`, and return the folder.

    Without `out`, the name then works as data anywhere. `cognitive` adds the test responses, which
    points need. `mirror` is an address that takes the place of each publisher's host.
    """
    download = find_download(what)
    folder = Path(out) if out else download.folder
    mirror = mirror or os.environ.get("PISALENS_MIRROR")
    failures = []
    with writing(folder), httpx.Client(follow_redirects=True, timeout=60) as client:
        folder.mkdir(parents=True, exist_ok=True)
        for address in download.files + (download.cognitive if cognitive else []):
            parts = urlsplit(address)
            target = folder / (parts.fragment or unquote(parts.path.rpartition("/")[2]))
            if mirror:
                address = address.replace(f"{parts.scheme}://{parts.netloc}", mirror.rstrip("/"))
            try:
                if not target.exists():
                    _download(client, address, target)
            except (_UnavailableError, httpx.HTTPError) as error:
                failures.append(f"{target.name} ({error or type(error).__name__})")
        if not failures:
            (folder / ".complete").touch()
            return folder
    again = f"pisalens fetch {download.name}" + (f" --out {out}" if out else "")
    raise InputError(
        f"Could not fetch {'; '.join(failures)}. Run `{again}` again to resume. If the address has "
        f"moved, download by hand from {download.page} into {folder} under the same name and then "
        "run that command, or give the downloaded files to any command as its data."
    )


def _download(client: httpx.Client, address: str, target: Path) -> None:
    partial = target.with_name(f".{target.name}.part")
    version = target.with_name(f".{target.name}.version")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _continue(client, address, partial, version, target.name)
            break
        except httpx.TransportError:
            if attempt == ATTEMPTS:
                raise
    version.unlink(missing_ok=True)
    try:
        _check(partial, target)
    except (InputError, _UnavailableError) as error:
        partial.unlink()
        cause = "what arrived is damaged" if isinstance(error, InputError) else error
        raise _UnavailableError(cause) from error
    partial.replace(target)


def _continue(client: httpx.Client, address: str, partial: Path, version: Path, name: str) -> None:
    held = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"}
    if held:
        headers["Range"] = f"bytes={held}-"
        # The server then sends the whole file if it has changed since the first part.
        if version.exists() and (tag := version.read_text(encoding="utf-8")):
            headers["If-Range"] = tag
    with client.stream("GET", address, headers=headers) as response:
        if held and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        if not response.is_success:
            raise _UnavailableError(f"{address} answered {response.status_code}")
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        tag = response.headers.get("ETag") or response.headers.get("Last-Modified", "")
        version.write_text(tag, encoding="utf-8")
        total = int(response.headers.get("Content-Length", 0)) + held * resumed or None
        with partial.open("ab" if resumed else "wb") as stream, progress(name, total) as advance:
            advance(held * resumed)
            for chunk in response.iter_bytes():
                advance(stream.write(chunk))


def _check(partial: Path, target: Path) -> None:
    start = File(partial).start(512).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start or start.startswith(b"<"):
        raise _UnavailableError("the address answered with a web page, not with the file")
    if target.suffix.lower() == ".zip":
        for member in members(File(partial)):
            for _ in member.chunks():
                pass
