"""The disposable folder that holds unpacked files, columns and finished tasks.

No answer may depend on it. An entry is named by all that it was made from, appears whole or not at
all, and is checked against its checksum before it is used. So runs share it without waiting for
each other, and one that cannot read or write an entry goes on without it.
"""
