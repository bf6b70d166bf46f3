import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from cli.helpers import names

from validator.errors import OutputError
from validator.pack.swap import locked, swap

OLD = {"both": b"old", "dropped": b"old", "last": b"old", "PD/both": b"old", "CCF/dropped": b"old"}
NEW = {"both": b"new", "added": b"new", "last": b"new", "PD/both": b"new", "LGD/added": b"new"}
USERS = {"notes.txt": b"mine"}

# Forks for each n, and the child sends itself SIGKILL just before its nth change to the file system.
KILLER = f"""
import os, signal, sys
from pathlib import Path
from validator.pack.swap import locked, swap

def die_at(remaining):
    def hook(event, arguments):
        nonlocal remaining
        if event in ("open", "os.mkdir", "os.rename", "os.symlink", "os.remove", "os.rmdir"):
            remaining -= 1
            if remaining < 0:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

def refuse(*arguments):
    raise PermissionError

if sys.argv[1] == "no links":
    os.symlink = refuse
for line in sys.stdin:
    n, folder = line.rstrip().split(" ", 1)
    if not os.fork():
        die_at(int(n))
        with locked(Path(folder)):
            swap(Path(folder), {list(OLD)!r}, {NEW!r})
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def fill(folder):
    folder.mkdir(exist_ok=True)
    for name, content in (OLD | USERS).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def readable(folder):
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/*")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def assert_tidy(folder, files):
    assert readable(folder) == files | USERS
    assert names(folder) == sorted({name.partition("/")[0] for name in files | USERS})
    assert not any(path.is_symlink() for path in folder.rglob("*"))


def killed_at_every_step(tmp_path, mode):
    command = [sys.executable, "-c", KILLER, mode]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:
        for n in count():
            folder = fill(tmp_path / str(n))
            print(n, folder, file=killer.stdin, flush=True)
            code = int(killer.stdout.readline())
            if code == 0:
                assert_tidy(folder, NEW)
                return
            assert code == -signal.SIGKILL
            yield folder


def test_a_kill_at_any_step_leaves_all_the_old_files_or_all_the_new(tmp_path):
    seen = []
    for folder in killed_at_every_step(tmp_path, "links"):
        left = readable(folder)
        assert left in (OLD | USERS, NEW | USERS)
        with locked(folder):
            pass
        assert_tidy(folder, left)
        seen.append(left["both"])
    assert seen.count(b"old") > 10 and seen.count(b"new") > 5


def test_without_links_a_kill_mixes_nothing_and_the_next_writer_restores_a_whole_set(tmp_path):
    seen = set()
    for folder in killed_at_every_step(tmp_path, "no links"):
        assert not {b"old", b"new"} <= set(readable(folder).values())
        with locked(folder):
            pass
        seen.add(readable(folder)["both"])
        assert_tidy(folder, OLD if readable(folder)["both"] == b"old" else NEW)
    assert seen == {b"old", b"new"}


@pytest.mark.parametrize("failing", range(len(OLD) + len(NEW)))
def test_a_full_disk_leaves_the_old_files(tmp_path, monkeypatch, failing):
    calls = count()

    def fsync(descriptor):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OutputError, match="No space left"), locked(fill(tmp_path)):
        swap(tmp_path, OLD, NEW)
    assert_tidy(tmp_path, OLD)


def test_writers_take_turns(tmp_path):
    def increment(_):
        with locked(tmp_path):
            number = b"%d" % (int((tmp_path / "a").read_bytes()) + 1)
            swap(tmp_path, ["a"], {"a": number})

    (tmp_path / "a").write_bytes(b"0")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(increment, range(40)))
    assert readable(tmp_path) == {"a": b"40"}


@pytest.mark.parametrize("name", [".", "../link"])
def test_the_folder_itself_stays(tmp_path, monkeypatch, name):
    real = fill(tmp_path / "real")
    (tmp_path / "link").symlink_to(real)
    monkeypatch.chdir(real)
    inode = real.stat().st_ino
    with locked(Path(name)):
        swap(Path(name), OLD, NEW)
    assert_tidy(real, NEW)
    assert real.stat().st_ino == inode and (tmp_path / "link").is_symlink()
