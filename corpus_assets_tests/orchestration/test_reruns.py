import dagster as dg

from corpus_assets.orchestration.assets import build_definitions


def test_the_schedule_and_the_sensor_ask_only_for_what_is_out_of_date(project):
    project.write("data/a.jsonl", ["one"])
    project.recipe(schedule={"cron": "0 2 * * *", "timezone": "Asia/Shanghai"})
    definitions = build_definitions([project.path])
    schedule, sensor = (
        definitions.resolve_schedule_def("test_schedule"),
        definitions.resolve_sensor_def("test_sources"),
    )
    assert (schedule.execution_timezone, sensor.default_status.name) == ("Asia/Shanghai", "STOPPED")
    with dg.instance_for_test() as instance:
        cursor = None

        def ticks():
            nonlocal cursor
            sensed = sensor.evaluate_tick(
                dg.build_sensor_context(instance, cursor, definitions=definitions)
            )
            cursor = sensed.cursor
            return len(
                schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests
            ), len(sensed.run_requests)

        assert [ticks(), ticks(), ticks()] == [(1, 0), (1, 1), (1, 0)]
        assert (
            definitions.resolve_job_def("test_update").execute_in_process(instance=instance).success
        )
        assert project.texts == ["one"] and ticks() == (0, 0)
        project.write("data/b.jsonl", "oops\n")
        assert [ticks(), ticks()] == [(1, 0), (1, 1)]
        result = definitions.resolve_job_def("test_update").execute_in_process(
            instance=instance, raise_on_error=False
        )
        (failure,) = result.get_step_failure_events()
        assert "Cannot read data/b.jsonl" in failure.step_failure_data.user_failure_data.description
