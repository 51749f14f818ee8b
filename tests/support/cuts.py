"""End a piece of work abruptly before its nth change to the disk."""

import os
import sys
import traceback
import warnings

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "subprocess.Popen"}


def cut_at(number, work):
    """Runs it in a child process. False if it ended before that change."""

    def count(event, _):
        nonlocal number
        if event in CHANGES and (number := number - 1) < 0:
            os._exit(9)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            sys.addaudithook(count)
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9


def contents(folder):
    return {
        str(path.relative_to(folder)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
