import subprocess
import time

import dagster as dg
import pytest

from corpus_assets.core.errors import CorpusError
from corpus_assets.orchestration import reruns
from corpus_assets.orchestration.abandoned import PROCESS_TAG, process_tags
from corpus_assets_tests.project import english
from corpus_assets_tests.waiting import eventually

NIGHTLY = {"cron": "0 2 * * *", "timezone": "Asia/Shanghai"}


def launched(deployed, ticks=2, sensor="sources"):
    """Ticks until the sensor asks for a run, and returns its tags."""
    for _ in range(ticks):
        for request in deployed.tick(sensor).run_requests:
            return request.tags
    return None


def scheduled(deployed):
    context = dg.build_schedule_context(deployed.instance)
    return (
        deployed.definitions.resolve_schedule_def("test_schedule")
        .evaluate_tick(context)
        .run_requests
    )


def killed(deployed, tags):
    """An update whose process is gone, and which has said nothing of it."""
    job = deployed.definitions.resolve_job_def("test_update")
    run = deployed.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags=tags)
    deployed.instance.add_run_tags(
        run.run_id, process_tags(run.run_id) | {PROCESS_TAG: "1 0.0 gone"}
    )


def test_an_update_is_one_run_with_an_op_for_each_step_that_is_out_of_date(deployed):
    def steps(result):
        assert result.success
        return [e.step_key.partition("_build[")[2][4:-1] for e in result.get_step_success_events()][
            1:-1
        ]

    deployed.two("rules")
    assert steps(deployed.update()) == ["documents", "rules", "parquet", "ledger", "export"]
    assert steps(deployed.update()) == []
    # The definitions have not been loaded again.
    assert steps(deployed.recipe("rules", "truncate").update())[0] == "truncate"
    assert deployed.instance.get_runs_count() == 3 and len(deployed.project.texts) == 3


def test_the_schedule_asks_only_for_what_is_out_of_date_and_an_interrupted_update_goes_on(deployed):
    [request] = scheduled(deployed.two("rules", schedule=NIGHTLY))
    assert (
        deployed.definitions.resolve_schedule_def("test_schedule").execution_timezone
        == "Asia/Shanghai"
    )
    assert deployed.definitions.resolve_sensor_def("test_sources").default_status.name == "STOPPED"
    assert not launched(deployed, sensor="status")
    killed(deployed, request.tags)
    assert deployed.update(tags=launched(deployed, sensor="status")).success
    assert not scheduled(deployed) and not launched(deployed, sensor="status")


def test_watch_ends_with_the_sources_built_whatever_was_interrupted(deployed):
    project = deployed.two("rules", watch=True).project
    assert not launched(deployed, ticks=1)
    tags = launched(deployed, ticks=1)
    project.build(until="rules")
    killed(deployed, tags)
    assert deployed.update(tags=launched(deployed)).success and not launched(deployed)
    deployed.recipe({"rules": {"min": {"chars": 5}}})
    assert not launched(deployed)  # tuning a stage is no reason to build
    project.write("more/a.jsonl", [english(9)])
    deployed.recipe("rules", sources=["data/{category}/*", {"path": "more", "category": "sports"}])
    assert deployed.update(tags=launched(deployed)).success and len(project.texts) == 4


def test_a_failed_check_waits_for_a_change_and_an_error_for_a_while(deployed, monkeypatch):
    project = deployed.project
    project.write("own.py", "def f(text): return 1 / (text != 'Bad.') > 0")
    deployed.two({"filter": {"function": "own.py:f"}}, watch=True)
    project.write("data/sports/b.jsonl", "oops\n")
    assert not deployed.update(tags=launched(deployed)).success
    assert not launched(deployed, 3) and "b.jsonl" in deployed.tick("sources").skip_message

    project.write("data/sports/b.jsonl", ["Bad."])
    assert not deployed.update(tags=launched(deployed)).success and not launched(deployed, 3)
    with monkeypatch.context() as later:
        later.setattr(reruns, "RETRY_SECONDS", 0)
        assert launched(deployed, 1)
    project.write("own.py", "def f(text): return True")
    assert deployed.update(tags=launched(deployed, 1)).success


@pytest.mark.parametrize("line", ["0 2 * * foo", "61 2 * * *", "0 2 30 2 *"])
def test_a_cron_line_that_dagster_would_refuse_is_refused_with_the_recipe(project, line):
    with pytest.raises(CorpusError, match="schedule"):
        project.recipe(schedule=line).pipeline()


def test_terminating_a_build_of_the_command_line_stops_it(deployed, vllm):
    vllm.answer = lambda _: time.sleep(60)
    with deployed.two(vllm.stage()).project.start("build", stderr=subprocess.PIPE) as build:
        assert eventually(lambda: vllm.requests)
        [run] = deployed.instance.get_runs()
        deployed.instance.report_run_canceling(run)
        assert build.wait(50) == 130 and b"Traceback" not in build.stderr.read()
    assert deployed.instance.get_runs()[0].status == dg.DagsterRunStatus.CANCELED


def test_a_run_that_missed_its_interrupt_stops_at_the_next_step(deployed, vllm):
    def cancel(text, answer=vllm.answer):
        deployed.instance.report_run_canceling(deployed.instance.get_runs()[0])
        return answer(text)

    vllm.answer = cancel
    assert not deployed.two(vllm.stage()).update().success
    assert deployed.instance.get_runs()[0].status == dg.DagsterRunStatus.CANCELED
    assert not deployed.project.export.exists()
