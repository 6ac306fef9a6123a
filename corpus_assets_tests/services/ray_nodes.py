"""A Ray cluster whose nodes share no file, no memory and no process with each other or the build.

Each node has mount and process namespaces of its own, so killing its first process kills it whole.
"""

import os
import signal
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from unittest.mock import patch

import psutil

from corpus_assets.engine import tether
from corpus_assets_tests.waiting import eventually

ROOT = Path(__file__).parents[2]
JOINED = "This node has joined:"
# Each pair of arguments before `--` is a private folder, and the path that it takes the place of.
MOUNTS = 'while [ "$1" != -- ]; do mount --bind "$1" "$2" || exit; shift 2; done; shift; exec "$@"'
APART = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
OPTIONS = {"node_ip_address": "127.0.0.1", "object_store_memory": 2**27, "num_gpus": 0}
# A dead node is noticed in five seconds, where Ray would wait for about twenty.
WATCHFUL = {"health_check_period_ms": 1000, "health_check_failure_threshold": 5}


def quiet_environment(home):
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud it is in
    return {
        "HOME": str(home),
        "RAY_AUTH_TOKEN": "made-up-token",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


class Nodes:
    def __init__(self, folder, address, hidden):
        self.folder, self.address, self.processes = folder, address, {}
        self.hidden = [folder / "tmp", folder / "ray", Path("/dev/shm"), *hidden]
        (folder / "tmp").mkdir()

    def add(self, name):
        """It has one core. Its tasks find its name in the variable `NODE`."""
        mounts = [str(each) for path in self.hidden for each in (mkdtemp(dir=self.folder), path)]
        command = [*APART, "sh", "-c", MOUNTS, "sh", *mounts, "--", sys.executable, "-m", __name__]
        environment = os.environ | {"NODE": name, "TMPDIR": str(self.folder / "tmp")}
        with (log := self.folder / f"{name}.log").open("w") as file:
            self.processes[name] = process = tether.start(
                [*command, self.address], env=environment, stdout=file, stderr=file, cwd=ROOT
            )
        eventually(lambda: JOINED in log.read_text() or process.poll() is not None)
        assert JOINED in log.read_text(), log.read_text()

    def kill(self, name):
        for first in psutil.Process(self.processes[name].pid).children():
            first.kill()


@contextmanager
def running(*names, hidden=()):
    """Yields the `Nodes`, with the environment set for a build. `hidden` has folders that only the
    build may see. The head has no cores, and is the build's own node."""
    from ray.cluster_utils import Cluster

    with ExitStack() as stack:
        # A short path, since Ray's sockets go below it.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="ray")))
        stack.enter_context(patch.dict(os.environ, quiet_environment(folder)))
        stack.callback((head := Cluster()).shutdown)
        more = {"temp_dir": str(folder / "ray"), "_system_config": dict(WATCHFUL)}
        head.add_node(num_cpus=0, include_dashboard=False, **OPTIONS, **more)
        os.environ["RAY_ADDRESS"] = head.address
        nodes = Nodes(folder, head.address, hidden)
        stack.callback(lambda: [tether.stop(each) for each in nodes.processes.values()])
        for name in names:
            nodes.add(name)
        yield nodes


def _join(address):
    """Starts a node as `Cluster.add_node` does, which cannot put one in a namespace."""
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    ports = {"node_manager_port": 0, "min_worker_port": 0, "max_worker_port": 0}
    options = RayParams(
        gcs_address=address, num_cpus=1, include_log_monitor=False, **OPTIONS, **ports
    )
    options.dashboard_agent_listen_port = None
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    node = Node(options, head=False, shutdown_at_exit=False, spawn_reaper=False)
    print(JOINED, node.node_id, flush=True)
    signal.pause()


if __name__ == "__main__":
    _join(sys.argv[1])
