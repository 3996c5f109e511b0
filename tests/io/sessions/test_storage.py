"""Whatever goes wrong with a save, the last good file stays whole."""

import errno
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from gns_studio.core.atomic import check_writable, replacing
from gns_studio.errors import ChangedOnDisk, SessionError
from gns_studio.io.sessions import storage
from gns_studio.io.sessions.items import Character
from gns_studio.io.sessions.storage import add_to_session, read_session, write_session

posix = pytest.mark.skipif(os.name != "posix", reason="It needs signals, limits or permissions.")
NOBODY = 65534
PRELUDE = """
import os, signal, sys
from pathlib import Path
from gns_studio.io.sessions.items import Character
from gns_studio.io.sessions.storage import add_to_session, write_session
path = Path(sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    write_session(tmp_path / "work.h5", [Character("old")])
    return tmp_path / "work.h5"


def names(path):
    return [item.name for item in read_session(path).items]


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def start(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@posix
def test_a_kill_during_a_save_leaves_the_old_file_and_the_next_save_tidies_up(path):
    save = "write_session(path, [Character('new', picture=os.urandom(10**6))])"
    before = path.read_bytes()
    # The system ends the process in the middle of its write, as the file reaches this size.
    half_way = """
import resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
"""
    with start(half_way + save, path) as process:
        assert process.wait(60) == -signal.SIGXFSZ
    (first,) = path.parent.glob(".*.partial")
    assert first.stat().st_size == 500_000 and path.read_bytes() == before

    with start("os.fsync = lambda _: input('syncing\\n')\n" + save, path) as process:
        assert process.stdout.readline() == "syncing\n"
        process.kill()
    (second,) = path.parent.glob(".*.partial")
    assert second != first and path.read_bytes() == before and names(path) == ["old"]

    elsewhere = path.with_name(f".work.h5.00000000-{process.pid}-00000000.partial")
    elsewhere.touch()
    with replacing(path.with_name("being written")), start(save, path) as process:
        assert process.wait(60) == 0
    assert set(contents(path.parent)) == {"work.h5", "being written", elsewhere.name} and names(path) == ["new"]


@posix
def test_a_disk_that_fills_during_the_write_loses_nothing(path):
    import resource

    before, limits = contents(path.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(SessionError, match=r"work\.h5 could not be saved: File too large"):
            write_session(path, [Character("new", picture=os.urandom(3_000_000))])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(path.parent) == before


def test_a_disk_that_is_found_full_only_at_the_sync_loses_nothing(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(path.parent)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SessionError, match=r"No space left on device\. Any earlier copy is unchanged"):
        write_session(path, [])
    assert contents(path.parent) == before


@contextmanager
def unprivileged():
    """Permissions do not bind root, which containers run as."""
    is_root = os.geteuid() == 0
    if is_root:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)


@posix
@pytest.mark.parametrize(("folder_mode", "file_mode", "words"), [(0o555, 0o666, "denied"), (0o777, 0o444, "read-only")])
def test_a_read_only_folder_or_file_opens_and_is_not_replaced(folder_mode, file_mode, words):
    with tempfile.TemporaryDirectory() as name:  # Only its owner may enter pytest's own.
        path = Path(name, "work.h5")
        write_session(path, [Character("old")])
        before, opened = contents(path.parent), names(path)
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)
        with unprivileged():
            assert names(path) == opened
            with pytest.raises(SessionError, match=words):
                write_session(path, [])
            with pytest.raises(OSError, match=words):
                check_writable(path)
        assert contents(path.parent) == before


@posix
def test_a_save_follows_a_link_and_keeps_the_permissions(path):
    link = path.with_name("link \udcff あ.h5")
    link.symlink_to(path)
    path.chmod(0o640)
    stamp = write_session(link, [Character("new")], replaces=read_session(link).stamp)
    assert link.is_symlink() and names(path) == ["new"] and path.stat().st_mode & 0o777 == 0o640
    assert read_session(link).stamp == stamp


def test_a_file_that_changed_since_it_was_opened_is_replaced_only_on_request(path):
    stamp = write_session(path, [Character("mine")], replaces=read_session(path).stamp)
    add_to_session(path, [Character("theirs")])
    with pytest.raises(ChangedOnDisk, match=r"work\.h5 has been changed"):
        write_session(path, [], replaces=stamp)
    assert names(path) == ["mine", "theirs"] and list(contents(path.parent)) == ["work.h5"]
    write_session(path, [Character("forced")])
    assert names(path) == ["forced"]
    path.unlink()
    write_session(path, [Character("again")], replaces=stamp)
    assert names(path) == ["again"]


def test_a_change_during_the_sync_is_noticed(path, monkeypatch):
    stamp = read_session(path).stamp
    monkeypatch.setattr(os, "fsync", lambda descriptor: path.write_bytes(b"theirs"))
    with pytest.raises(ChangedOnDisk):
        write_session(path, [], replaces=stamp)
    assert contents(path.parent) == {"work.h5": b"theirs"}


def test_a_change_just_after_a_save_is_not_taken_for_our_own(path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda partial, target: target.write_bytes(b"theirs"))
        stamp = write_session(path, [])
    with pytest.raises(ChangedOnDisk):
        write_session(path, [], replaces=stamp)


def test_two_commands_that_add_to_one_new_session_both_keep_their_items(tmp_path):
    script = """
input('ready\\n')
for number in range(3):
    add_to_session(path, [Character(sys.argv[2] + str(number))])
"""
    path = tmp_path / "work.h5"
    with start(script, path, "a") as first, start(script, path, "b") as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        for process in (first, second):
            print(file=process.stdin, flush=True)
        assert first.wait(60) == second.wait(60) == 0
    assert sorted(names(path), key=lambda name: name[0]) == ["a0", "a1", "a2", "b0", "b1", "b2"]


def test_a_file_that_windows_holds_for_a_moment_is_replaced_once_it_is_free(path, monkeypatch):
    def held_once(partial, target):
        monkeypatch.undo()
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", held_once)
    write_session(path, [Character("new")])
    assert names(path) == ["new"]


def test_a_protected_folder_is_probed_once(path, monkeypatch):
    """On Windows `os.access` calls every folder writable, and `tempfile` then tries name after name."""
    tried = []

    def denied(name, *_, **__):
        tried.append(name)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(os, "open", denied)
        patch.setattr(tempfile, "TemporaryFile", None)
        check_writable(path)
    assert len(tried) == 1


def test_adding_starts_again_if_a_window_saves_meanwhile(path, monkeypatch):
    def be_overtaken(*arguments):
        monkeypatch.undo()
        write_session(path, [*read_session(path).items, Character("window")], shown=1)
        return storage._image(*arguments)

    monkeypatch.setattr(storage, "_image", be_overtaken)
    add_to_session(path, [Character("command")])
    assert names(path) == ["old", "window", "command"] and read_session(path).shown == 1
