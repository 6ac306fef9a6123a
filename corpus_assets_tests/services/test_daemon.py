"""Schedules and `watch`, run by the real daemon."""

import dagster as dg
from dagster_aws.s3 import S3Resource

from corpus_assets.orchestration.assets import build_definitions
from corpus_assets.store.s3 import S3Path
from corpus_assets_tests.services.seaweedfs import ENVIRONMENT, KEY, SECRET
from corpus_assets_tests.services.test_s3 import on_s3, upload_sources
from corpus_assets_tests.services.ui import filled, serving
from corpus_assets_tests.waiting import eventually


def test_the_schedule_builds_what_is_out_of_date_in_one_run(project):
    filled(project, schedule={"cron": "* * * * *", "timezone": "Asia/Shanghai"}).build()
    project.write("data/gaming/b.jsonl", ["A new one."])
    with serving(project) as server:
        assert server.end_of_run(1) == "SUCCESS" and "A new one." in project.texts
        assert [run.tags["dagster/schedule_name"] for run in server.runs] == ["test_schedule"]


def test_watch_on_s3_follows_the_recipe_and_outlasts_a_stop_of_the_ui(project, s3, vllm):
    def exported():
        return b"".join(s3.read_all("corpus/export/raw_text").values()).decode()

    upload_sources(s3)
    s3.write("raw/gaming/c.jsonl", b'{"text": "Soon gone."}\n')
    on_s3(project, s3, vllm.stage(), watch=1).build()
    assert "Soon gone." in exported()
    asked = []
    answer, vllm.answer = vllm.answer, lambda text: asked.append(text) or held(text)

    def held(text):
        eventually(lambda: stopped)
        return answer(text)

    stopped = False
    with serving(project):
        S3Path(s3.bucket, "raw/gaming/c.jsonl").unlink()
        s3.write("more/sports/a.jsonl", b'{"text": "From a new source."}\n')
        sources = [f"{s3.url}/{name}/{{category}}" for name in ("raw", "more")]
        on_s3(project, s3, vllm.stage(), watch=1, sources=sources)
        assert eventually(lambda: asked, 200)
    stopped = True
    with serving(project) as server:
        assert eventually(lambda: server.runs[0].is_success and "new source" in exported(), 400)
        assert "Soon gone." not in exported()
        assert {run.tags["dagster/sensor_name"] for run in server.runs} == {"test_sources"}


def test_the_update_job_takes_s3s_address_and_keys_from_the_resource(project, s3, monkeypatch):
    upload_sources(s3)
    on_s3(project, s3)
    given = S3Resource(
        endpoint_url=ENVIRONMENT["AWS_ENDPOINT_URL"],
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
    )
    with monkeypatch.context() as wrong:
        wrong.setenv("AWS_SECRET_ACCESS_KEY", "another")
        wrong.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
        job = build_definitions([project.path], {"s3": given}).resolve_job_def("test_update")
        with dg.instance_for_test() as instance:
            assert job.execute_in_process(instance=instance).success
    assert "_SUCCESS" in s3.read_all("corpus/export")
