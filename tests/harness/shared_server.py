"""One real Prefect server, which the tests marked `prefect` share. It runs only while they do."""

from contextlib import ExitStack

from other_homes import at

from benchgate.deployments import server


class SharedServer:
    def __init__(self, own_home):
        self.own_home, self.held = own_home, None

    def serve(self, home):
        if not self.held:
            with at(self.own_home), ExitStack() as held:
                held.enter_context(server.in_use())
                self.held = held.pop_all()
        (home / "prefect").symlink_to(self.own_home / "prefect")

    def close(self):
        if self.held:
            with at(self.own_home):
                self.held.close()
                self.held = None
                server.stop()
