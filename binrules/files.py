"""Reading small text files, and replacing any file atomically."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeGuard

from binrules.cleanup import cleaning_up_if_terminated, removed_afterwards
from binrules.errors import BinrulesError

_MOST_LINKS = 40
# A scratch file is named after its file, and must fit the file system's limit too.
_LONGEST_SCRATCH_NAME = 50

PathLike = str | os.PathLike[str]


def is_path(given: object) -> TypeGuard[PathLike]:
    return isinstance(given, str | os.PathLike)


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BinrulesError(f"Can't read {path}: {error.strerror}.") from None


def read_head(path: PathLike, most_bytes: int) -> bytes:
    """Read the start of a file, however long it is."""
    with _reading(path), Path(path).open("rb") as file:
        return file.read(most_bytes)


def read_bytes(path: PathLike, most_bytes: int) -> bytes:
    """Read a whole file, and refuse one that is too long."""
    content = read_head(path, most_bytes + 1)
    if len(content) > most_bytes:
        raise BinrulesError(f"{path} is larger than the limit of {most_bytes:,} bytes.")
    return content


def read_text(path: PathLike, most_bytes: int) -> str:
    try:
        return read_bytes(path, most_bytes).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BinrulesError(f"{path} is not UTF-8 text. Save it with that encoding.") from None


@contextmanager
def replacing(path: PathLike, like: Path | None = None) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block succeeds.

    It gets the owner and permissions of the file that it replaces, or else those of `like`.
    A device, a pipe or an open descriptor such as /dev/stdout is written to as it stands.
    """
    try:
        if (descriptor := _descriptor_named(path)) is not None:
            sys.stdout.flush()
            # Opening it again by name would empty a log that the shell opened for appending.
            with os.fdopen(descriptor, "wb", closefd=False) as file:
                yield file
        elif is_stream(path):
            with Path(path).open("wb") as file:
                yield file
        else:
            with _scratch_for(Path(os.path.realpath(path)), like) as file:
                yield file
    except OSError as error:
        raise BinrulesError(f"Can't write {path}: {error.strerror or error}.") from None


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def is_stream(path: PathLike) -> bool:
    """Say whether a path is a device, a pipe or an open descriptor, and so no file to replace."""
    return (
        _descriptor_named(path) is not None or Path(path).is_char_device() or Path(path).is_fifo()
    )


@contextmanager
def rewriting(path: PathLike) -> Iterator[Callable[[], None]]:
    """Lock a file while it is read, changed and replaced, so that other commands wait their turn.

    An editor takes no lock, so call the yielded function just before writing: it raises if the
    file has changed meanwhile.
    """

    def refuse_if_changed() -> None:
        if not Path(path).is_file() or Path(path).read_bytes() != content:
            raise BinrulesError(
                f"{path} was changed by something else meanwhile, so nothing was written. "
                "Run the command again."
            )

    if is_stream(path):
        raise BinrulesError(f"{path} can't be rewritten in place. Name a file with --output.")
    while True:
        with _reading(path):
            file = Path(path).open("rb")  # noqa: SIM115
        with file:
            is_locked = _lock(file)
            # Whoever held the lock may have put a new file in this one's place.
            if Path(path).exists() and os.path.samestat(os.fstat(file.fileno()), Path(path).stat()):
                content = file.read()
                if not is_locked:
                    file.close()  # Windows can't replace a file that is open.
                yield refuse_if_changed
                return


def refuse_overwrite(output: PathLike | None, *inputs: PathLike | None) -> None:
    """Stop a command from replacing a file that it reads."""
    if output is None or not Path(output).exists():
        return
    for source in inputs:
        if source is not None and Path(source).exists() and Path(source).samefile(output):
            raise BinrulesError(f"{output} is also an input. Write to another file.")


def _descriptor_named(path: PathLike) -> int | None:
    """Find the descriptor that /dev/stdout, /dev/fd/3 or a link to either stands for."""
    folders = {
        os.path.realpath(each) for each in ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
    }
    step = Path(path)
    for _ in range(_MOST_LINKS):
        if step.name.isdecimal() and os.path.realpath(step.parent) in folders:
            return int(step.name)
        if not step.is_symlink():
            break
        step = step.parent / step.readlink()
    return None


@contextmanager
def _scratch_for(final: Path, like: Path | None) -> Iterator[BinaryIO]:
    """Yield a file that only its owner can read until it is whole and takes `final`'s place."""
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.parent / f".{secrets.token_hex(4)}.{final.name[:_LONGEST_SCRATCH_NAME]}"
    original = final if final.is_file() else like
    # A new file is created as any other is, to learn the mode that the umask gives it.
    mode = original.stat().st_mode & 0o600 if original else 0o666
    with cleaning_up_if_terminated(), removed_afterwards(scratch):
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            mode = stat.S_IMODE(scratch.stat().st_mode)
            _set_mode(scratch, mode & 0o600)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if original:
            _copy_access(original, scratch)
        else:
            _set_mode(scratch, mode)
        scratch.replace(final)


def _copy_access(original: Path, copy: Path) -> None:
    """Give the copy the original's owner, group, mode and access list, as far as is allowed."""
    was = original.stat()
    if sys.platform != "win32":
        # One at a time, since a user may set the group but only root the owner.
        for owner, group in ((-1, was.st_gid), (was.st_uid, -1)):
            with suppress(OSError):
                os.chown(copy, owner, group)
    if copy.stat().st_gid == was.st_gid:
        with suppress(PermissionError):
            shutil.copystat(original, copy)
            os.utime(copy)
    else:
        # Another group gets no more than everyone had.
        allowed_to_all = was.st_mode & stat.S_IRWXO
        _set_mode(copy, was.st_mode & (stat.S_IRWXU | allowed_to_all << 3 | allowed_to_all))


def _set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # FAT and some network shares have no modes.
        path.chmod(mode)


def _lock(file: BinaryIO) -> bool:
    """Wait for the file's lock, which ends when it is closed. Say whether there is one to hold."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX)
    except OSError:  # NFS locks only a file that is open for writing.
        return False
    return True
