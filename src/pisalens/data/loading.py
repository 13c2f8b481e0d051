"""From whatever a user has to a `Dataset`."""

from dataclasses import replace
from os import PathLike

from pisalens.data.assembly import assemble
from pisalens.data.dataset import Dataset
from pisalens.data.discovery import Sources, open_files
from pisalens.data.downloads import fetched_folder
from pisalens.data.iea_files import choose_iea_files
from pisalens.data.layout import ROLES
from pisalens.data.options import Loading
from pisalens.data.readers.frame import frame_source
from pisalens.data.readers.source import Source
from pisalens.data.recognition import key_columns
from pisalens.data.walking import find_files
from pisalens.errors import InputError, listing
from pisalens.files import user_path
from pisalens.language.definitions import names_behind, parse_definitions

Data = object
"""A `Dataset`, a file, a zip, a folder, a fetched cycle, a frame, or a list of files and frames."""


def open_data(data: Data, loading: Loading) -> Dataset:
    """The dataset with no rows read yet, so that an analysis makes one pass over the file."""
    definitions = parse_definitions(loading.define)
    options = replace(loading, define=None)
    if not isinstance(data, Dataset):
        data = assemble(_sources(data, options), options)
    elif late := options.given().keys() - {"countries", "difficulties"}:
        raise InputError(f"Give {listing(f'`{name}`' for name in sorted(late))} to `load`.")
    elif options.given():
        data = data.with_options(options)
    return data.with_definitions(definitions)


def serving(data: Dataset, *texts: object) -> Dataset:
    """The data that hold the scores which some texts name.

    Financial literacy has a file and weights of its own, and so has each domain of PISA 2000.
    """
    siblings = {**data.by_domain, **data.other_samples}
    if not siblings:
        return data
    words = (word.lower() for word in names_behind(texts, data.definitions))
    sibling = next((siblings[word] for word in words if word in siblings), None)
    if sibling is None:
        return data
    return sibling.with_options(data.options).with_definitions(data.definitions)


def _sources(data: Data, options: Loading) -> Sources:
    in_memory: list[Source] = []
    paths = []
    for part in data if isinstance(data, list | tuple) else [data]:
        if isinstance(part, Source):
            in_memory.append(part)
        elif isinstance(part, str | int | PathLike):
            paths.append(fetched_folder(str(part)) or user_path(str(part)))
        elif source := frame_source(part):
            in_memory.append(source)
        else:
            raise InputError(f"Expected a path or a data frame, but got a {type(part).__name__}.")
    expected = key_columns() | set(filter(None, map(options.column_for, ROLES)))
    files = choose_iea_files(find_files(paths), options)
    opened = open_files(files, expected)
    return Sources(in_memory + opened.found, opened.unused, files.of_teachers)
