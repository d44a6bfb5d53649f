"""Waiting for conditions, with limits that hold on a loaded machine."""
import time

TIMEOUT = 90


def until(check, what="a condition", timeout=TIMEOUT):
    """Returns the first true result of check(). An AssertionError in it means "not yet"."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while True:
        try:
            last = check()
            if last:
                return last
        except AssertionError as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; last saw: {last}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)


def until_equal(read, wanted, timeout=TIMEOUT):
    def check():
        seen = read()
        assert seen == wanted, repr(seen)
        return True

    until(check, repr(wanted), timeout)


def stays(read, wanted, seconds=1.0):
    """Fails if read() gives anything but `wanted` in that time."""
    deadline = time.monotonic() + seconds
    while True:
        seen = read()
        assert seen == wanted, f"{wanted!r} became {seen!r}"
        if time.monotonic() > deadline:
            return
        time.sleep(0.1)
