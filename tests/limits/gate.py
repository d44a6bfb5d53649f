"""Holds requests in a server's threads, to see how many a client has open at once."""
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import wait
from limits.caps import WALL_SECONDS


class Gate:
    def __init__(self):
        self.arrivals = []
        self.opened = threading.Event()

    def hold(self, *_):
        """As a server's `tamper` or `intercept`."""
        self.arrivals.append(None)
        self.opened.wait(WALL_SECONDS)

    def expect(self, count, work):
        """Returns work(), which must get exactly `count` requests to the gate while it is shut."""
        with ThreadPoolExecutor() as pool:
            result = pool.submit(work)
            try:
                wait.until(lambda: len(self.arrivals) >= count or result.done(), "the requests")
                wait.stays(lambda: len(self.arrivals), count, 0.5)
            finally:
                self.opened.set()
            return result.result()
