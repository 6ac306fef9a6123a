"""The run launcher that values.yaml names. docker/Dockerfile installs it.

An update job builds as further runs in its own process, and those have no Kubernetes Job. With
Dagster's own launcher, run monitoring would take each of them for dead at its first look.
"""

from http import HTTPStatus

import dagster as dg
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus
from dagster_k8s import K8sRunLauncher
from kubernetes.client import ApiException, CoreV1Api

# Not imported from corpus_assets, which would load the whole engine into the daemon.
HOST_TAG = "corpus/host"


class CorpusRunLauncher(K8sRunLauncher):
    def check_run_worker_health(self, run: dg.DagsterRun) -> CheckRunHealthResult:
        """A run without a Job lives as long as the pod that it started in."""
        # The Job comes first: a run that is re-executed from the UI inherits the old one's tags.
        health = super().check_run_worker_health(run)
        pod = run.tags.get(HOST_TAG)
        if health.status != WorkerStatus.UNKNOWN or not pod:
            return health
        try:
            phase = CoreV1Api().read_namespaced_pod(pod, self.job_namespace).status.phase
        except ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise  # the daemon logs it, and asks again at its next look
            phase = "deleted"
        if phase == "Running":
            return CheckRunHealthResult(WorkerStatus.RUNNING)
        return CheckRunHealthResult(WorkerStatus.NOT_FOUND, f"Its pod, {pod}, is gone ({phase}).")
