"""The files in docker/ and deploy/. No container is started: their commands run as processes."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import dagster as dg
import pytest
import requests
import yaml
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import ClientError
from dagster_k8s.container_context import K8sContainerContext
from dagster_k8s.job import construct_dagster_k8s_job
from kubernetes.client import ApiClient
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from corpus_assets.engine import tether
from corpus_assets.recipe.load import load_recipe
from corpus_assets_tests.project import chinese, english
from corpus_assets_tests.services.seaweedfs import THRIFT

ROOT = Path(__file__).parents[2]
DOCKER, DEPLOY = ROOT / "docker", ROOT / "deploy"
SECRETS = {"POSTGRES_PASSWORD": "dummy-pw", "S3_ACCESS_KEY": "dummy", "S3_SECRET_KEY": "dummy-key"}
PINNED_IMAGE = re.compile(r"[\w./-]+:v?\d+\.\d+[\w.-]*")
# The programs of this Python, then those of scripts/install-services.
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def read(path):
    return yaml.safe_load(path.read_text())


def manifests(name):
    return {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / name).read_text())}


def judge_of(recipe):
    return next(stage["judge"] for stage in read(recipe)["stages"] if "judge" in stage)


def run(command, **options):
    options.setdefault("env", {"PATH": PATH})
    return subprocess.run(command, capture_output=True, text=True, timeout=90, **options)


def compose_config(*arguments, variables=SECRETS):
    """With the example's empty values in place of any docker/.env."""
    files = ["--file", DOCKER / "compose.yaml", "--env-file", DOCKER / ".env.example"]
    return run(["docker-compose", *files, *arguments], env={"PATH": PATH, **variables})


@pytest.fixture(scope="module")
def services():
    result = compose_config("--profile", "gpu", "config", "--format", "json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def values():
    return read(DEPLOY / "values.yaml")


@pytest.fixture(scope="module")
def dockerfile():
    """Each instruction and its arguments."""
    lines = (DOCKER / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def image_environment(dockerfile):
    pairs = " ".join(rest for word, rest in dockerfile if word == "ENV").split()
    return dict(pair.split("=", 1) for pair in pairs)


def test_image_is_not_root_and_can_write_its_caches(dockerfile, image_environment, values):
    last = max(place for place, (word, _) in enumerate(dockerfile) if word == "FROM")
    user = dict(dockerfile[last:])["USER"]
    security = values["dagsterDaemon"]["podSecurityContext"]
    assert user == f"{security['runAsUser']}:{security['runAsGroup']}"
    assert security["runAsUser"] > 0
    owned = re.search(rf"chown -R {user} (.+)", dict(dockerfile[last:])["RUN"])[1].split()
    for name in ("NUMBA_CACHE_DIR", "HF_HOME", "TMPDIR", "DAGSTER_HOME"):
        assert any(Path(image_environment[name]).is_relative_to(each) for each in owned), name


def test_image_pins_its_base_and_packages(dockerfile):
    for word, rest in dockerfile:
        assert word != "FROM" or PINNED_IMAGE.fullmatch(rest.split()[0])
    (install,) = [rest for word, rest in dockerfile if word == "RUN" and "pip install" in rest]
    assert "--constraint constraints.txt" in install
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"]
    for extra in re.search(r"\.\[(.+)\]", install)[1].split(","):
        wanted += project["optional-dependencies"][extra]
    pins = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    pinned = {canonicalize_name(name): version for name, version in pins}
    for requirement in map(Requirement, wanted):
        version = pinned.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, f"{requirement}: run `make pins`"


def test_build_context_holds_only_what_the_image_copies(dockerfile):
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
    copies = [rest for word, rest in dockerfile if word == "COPY" and "--from" not in rest]
    copied = {source for rest in copies for source in rest.split()[:-1]}
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule[0] == "!"} == copied
    assert all((ROOT / source).exists() for source in copied)


def test_compose_file_is_valid_and_needs_no_gpu():
    result = compose_config("config", "--quiet")
    assert (result.returncode, result.stderr) == (0, "")
    assert "vllm" not in compose_config("config", "--services").stdout.split()


@pytest.mark.parametrize("name", SECRETS)
def test_compose_has_no_default_secret(name):
    others = {key: value for key, value in SECRETS.items() if key != name}
    result = compose_config("config", "--quiet", variables=others)
    assert result.returncode != 0
    assert name in result.stderr


def test_compose_services_are_pinned_checked_and_private(services):
    for name, service in services.items():
        assert PINNED_IMAGE.fullmatch(service["image"]), name
        assert "healthcheck" in service or service["restart"] == "no", name
        assert not {"network_mode", "privileged"} & service.keys(), name
        for port in service.get("ports", []):
            assert port.get("host_ip") == "127.0.0.1", name
        for volume in service.get("volumes", []):
            if volume["type"] == "bind":
                assert Path(volume["source"]).is_relative_to(DOCKER), name
                assert Path(volume["source"]).exists() and volume["read_only"], name


def serves(arguments, judge):
    port = arguments[arguments.index("--port") + 1]
    return (arguments[0], int(port)) == (judge["model"], urlsplit(judge["url"]).port)


def test_compose_vllm_serves_the_recipes_judge(services):
    judge = judge_of(DOCKER / "recipes" / "nightly.yaml")
    vllm = services[urlsplit(judge["url"]).hostname]
    assert serves(vllm["command"], judge)
    assert vllm["environment"]["VLLM_NO_USAGE_STATS"] == "1"
    assert vllm["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]


def test_kubernetes_vllm_serves_the_recipes_judge():
    judge, objects = judge_of(DEPLOY / "recipes" / "nightly.yaml"), manifests("vllm.yaml")
    service, pod = objects["Service"], objects["Deployment"]["spec"]["template"]
    (container,), (port,) = pod["spec"]["containers"], service["spec"]["ports"]
    assert judge["backend"] == "vllm"
    assert judge["url"] == f"http://{service['metadata']['name']}:{port['port']}/v1"
    assert service["spec"]["selector"] == pod["metadata"]["labels"]
    assert {"name": port["targetPort"], "containerPort": port["port"]} in container["ports"]
    assert serves(container["args"], judge)
    assert PINNED_IMAGE.fullmatch(container["image"])
    assert {"name": "VLLM_NO_USAGE_STATS", "value": "1"} in container["env"]
    for kind in ("requests", "limits"):
        assert container["resources"][kind]["nvidia.com/gpu"] == 1


@pytest.mark.parametrize("folder", [DOCKER, DEPLOY], ids=lambda folder: folder.name)
def test_recipe_loads(folder, monkeypatch):
    # Loading asks S3 nothing. If it ever did, it would find a closed port.
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    recipe = load_recipe(folder / "recipes" / "nightly.yaml")
    assert recipe.schedule.cron == "0 2 * * *"


def validate(folder, *objects):
    path = folder / "objects.yaml"
    path.write_text(yaml.safe_dump_all(json.loads(json.dumps(objects))))
    result = run(["kubernetes-validate", "--strict", path])
    output = result.stdout + result.stderr
    # It passes over a kind that it does not know, with only a warning.
    assert (result.returncode, output.count(" passed ")) == (0, len(objects)), output


def test_manifests_fit_the_kubernetes_schemas(tmp_path):
    objects = manifests("vllm.yaml")
    validate(tmp_path, *objects.values(), *manifests("postgres.yaml").values())
    objects["Service"]["spec"]["selectors"] = {}
    with pytest.raises(AssertionError, match="selectors"):
        validate(tmp_path, objects["Service"])


def code_location(values):
    (deployment,) = values["dagster-user-deployments"]["deployments"]
    return deployment


def test_chart_pods_fit_the_schemas_and_are_not_root(values, tmp_path):
    pods = []
    for part in (values["dagsterWebserver"], values["dagsterDaemon"], code_location(values)):
        image = "{repository}:{tag}".format(**part["image"])
        assert PINNED_IMAGE.fullmatch(image)
        assert part["podSecurityContext"]["runAsNonRoot"]
        keys = ("env", "resources", "securityContext", "readinessProbe", "volumeMounts")
        container = {"name": "main", "image": image} | {k: part[k] for k in keys if k in part}
        container["envFrom"] = [{"secretRef": each} for each in part.get("envSecrets", [])]
        spec = {"securityContext": part["podSecurityContext"], "volumes": part.get("volumes", [])}
        spec["containers"] = [container]
        pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})
    validate(tmp_path, *pods)


def test_chart_has_no_ingress_telemetry_or_password(values):
    assert not values["ingress"]["enabled"] and not values["telemetry"]["enabled"]
    assert not values["generatePostgresqlPasswordSecret"]
    database, objects = values["postgresql"], manifests("postgres.yaml")
    assert "postgresqlPassword" not in database
    assert database["postgresqlHost"] == objects["Service"]["metadata"]["name"]
    (container,) = objects["StatefulSet"]["spec"]["template"]["spec"]["containers"]
    (secret,) = [
        each["valueFrom"]["secretKeyRef"] for each in container["env"] if "valueFrom" in each
    ]
    assert secret["name"] == values["global"]["postgresqlSecretName"]


def snake_case(settings):
    """How the chart names its values in dagster.yaml."""
    return {
        re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key): (
            snake_case(value) if isinstance(value, dict) else value
        )
        for key, value in settings.items()
    }


@pytest.fixture
def chart_instance(values, tmp_path):
    """The instance that the values describe, but on SQLite and with no cluster to reach."""
    api = {"server": f"http://127.0.0.1:{free_ports(1)[0]}"}
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test"}}],
        "clusters": [{"name": "test", "cluster": api}],
    }
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    assert values["runLauncher"]["type"] == "K8sRunLauncher"
    given = values["runLauncher"]["config"]["k8sRunLauncher"]
    # What the chart's template makes of them, for a release named `dagster`.
    launcher = {
        "service_account_name": "dagster",
        "instance_config_map": "dagster-instance",
        "dagster_home": values["global"]["dagsterHome"],
        "postgres_password_secret": values["global"]["postgresqlSecretName"],
        "image_pull_policy": given["imagePullPolicy"],
        "run_k8s_config": dict(
            zip(snake_case(given["runK8sConfig"]), given["runK8sConfig"].values(), strict=True)
        ),
    }
    outside = {"load_incluster_config": False, "kubeconfig_file": str(tmp_path / "kubeconfig")}
    concurrency = snake_case(values["concurrency"])
    assert concurrency.pop("enabled")
    settings = {
        "telemetry": values["telemetry"],
        "concurrency": concurrency,
        "run_monitoring": snake_case(values["dagsterDaemon"]["runMonitoring"]),
        "run_launcher": {
            "module": "dagster_k8s",
            "class": "K8sRunLauncher",
            "config": launcher | outside,
        },
    }
    (tmp_path / "dagster.yaml").write_text(yaml.safe_dump(settings))
    with dg.DagsterInstance.from_config(str(tmp_path)) as instance:
        yield instance


def assert_one_judge_at_a_time(instance):
    pools = instance.get_concurrency_config().pool_config
    assert (pools.pool_granularity.value, pools.default_pool_limit) == ("op", 1)
    assert instance.run_monitoring_enabled
    assert instance.run_monitoring_settings["free_slots_after_run_end_seconds"] > 0
    assert not instance.telemetry_enabled


def test_chart_instance_loads(chart_instance):
    assert_one_judge_at_a_time(chart_instance)


def test_a_runs_job_fits_the_schema_and_is_not_root(chart_instance, values, tmp_path):
    launcher, code = chart_instance.run_launcher, code_location(values)
    passed_on = {
        "env": code["env"],
        "env_secrets": [secret["name"] for secret in code["envSecrets"]],
        "volumes": code["volumes"],
        "volume_mounts": code["volumeMounts"],
        "resources": code["resources"],
    }
    context = launcher.get_container_context_for_run(dg.DagsterRun("job"))
    context = context.merge(K8sContainerContext.create_from_config({"k8s": passed_on}))
    config = context.get_k8s_job_config("corpus-assets:0.1.0", launcher)
    job = construct_dagster_k8s_job(config, ["dagster"], "run", context.run_k8s_config)
    job = ApiClient().sanitize_for_serialization(job)
    validate(tmp_path, job)
    pod = job["spec"]["template"]["spec"]
    assert pod["securityContext"] == code["podSecurityContext"]
    assert pod["containers"][0]["securityContext"] == code["securityContext"]


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def wait_for(condition, what, seconds=120):
    """Slowly, since each look starts a process or a query."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.5)
    return result


@contextmanager
def postgres(settings, port):
    """What the image does with these variables."""
    # PostgreSQL refuses to run as root, and another real account may not read the checkout.
    account = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": {"PATH": PATH}}
        Path(folder, "password").write_text(settings["POSTGRES_PASSWORD"])
        login = ["--username", settings["POSTGRES_USER"], "--pwfile", "password"]
        result = run(
            [*account, "initdb", *login, "--auth=scram-sha-256", "-EUTF8", "-N", "data"], **options
        )
        assert result.returncode == 0, result.stderr
        create = f"CREATE DATABASE {settings['POSTGRES_DB']}"
        run([*account, "postgres", "--single", "-D", "data", "postgres"], input=create, **options)
        listen = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with subprocess.Popen([*account, "postgres", "-D", "data", *listen], **options) as server:
            try:
                yield
            finally:
                server.send_signal(signal.SIGINT)


class Stack(ExitStack):
    """Compose's services as processes. Only hosts, ports and paths differ from the file's."""

    def __init__(self, services, image_environment, folder):
        super().__init__()
        self.services, self.image_environment, self.folder = services, image_environment, folder
        ports = free_ports(11)
        self.ports = dict(zip(("3000", "4000", "5432", "8333"), ports, strict=False))
        self.spare_ports = ports[4:]
        for path in ("/opt/dagster/dagster_home", "/scratch", "/data"):
            Path(self.here(path)).mkdir(parents=True)
        for service in ("code", "webserver", "daemon"):
            for volume in services[service]["volumes"]:
                if volume["type"] == "bind":
                    copy = shutil.copytree if Path(volume["source"]).is_dir() else shutil.copy
                    copy(volume["source"], self.here(volume["target"]))
        workspace = Path(self.here("/opt/dagster/workspace.yaml"))
        content = read(workspace)
        server = content["load_from"][0]["grpc_server"]
        server |= {"host": self.here(server["host"]), "port": self.ports[str(server["port"])]}
        workspace.write_text(yaml.safe_dump(content))

    def here(self, text):
        if text in ("code", "postgres"):
            return "127.0.0.1"
        text = text.replace("0.0.0.0", "127.0.0.1").replace("//s3:", "//127.0.0.1:")
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda m: str(self.ports[m[0]]), text)
        return re.sub(r"(^|(?<==))(?=/(opt|recipes|cache|scratch|data)\b)", str(self.folder), text)

    def environment(self, name):
        given = self.image_environment | self.services[name]["environment"]
        variables = {key: self.here(value) for key, value in given.items() if value is not None}
        return variables | THRIFT | {"PATH": PATH, "HOME": str(self.folder)}

    def run(self, name, command):
        return run([*map(self.here, command)], env=self.environment(name), cwd=self.folder)

    def start(self, name, before=(), after=()):
        command = [*before, *map(self.here, self.services[name]["command"]), *after]
        # Their output is pytest's to capture, and to show if the test fails.
        server = tether.start(command, env=self.environment(name), cwd=self.folder)
        self.callback(tether.stop, server)
        self.wait_until_healthy(name, server)

    def wait_until_healthy(self, name, server=None):
        def healthy():
            assert server is None or server.poll() is None, f"{name} has exited."
            return self.run(name, self.services[name]["healthcheck"]["test"][1:]).returncode == 0

        wait_for(healthy, name)

    def up(self):
        self.enter_context(postgres(self.services["postgres"]["environment"], self.ports["5432"]))
        kinds = [
            f"{part}.port{grpc}" for part in ("master", "volume", "filer") for grpc in ("", ".grpc")
        ]
        inner = zip([*kinds, "s3.port.grpc"], self.spare_ports, strict=True)
        self.start("s3", ["weed"], [f"-{kind}={port}" for kind, port in inner])
        for _ in range(2):  # as at every `docker compose up`
            result = self.run("bucket", self.services["bucket"]["command"])
            assert result.returncode == 0, result.stderr
        self.wait_until_healthy("postgres")

    def s3(self, **options):
        return boto3.client(
            "s3",
            endpoint_url=f"http://127.0.0.1:{self.ports['8333']}",
            region_name="us-east-1",
            aws_access_key_id=SECRETS["S3_ACCESS_KEY"],
            aws_secret_access_key=SECRETS["S3_SECRET_KEY"],
            **options,
        )

    def ask(self, query):
        url = f"http://127.0.0.1:{self.ports['3000']}/graphql"
        reply = requests.post(url, json={"query": query}, timeout=60).json()
        assert "errors" not in reply, reply
        return next(iter(reply["data"].values()))


LOCATION = 'repositoryLocationName: "corpus", repositoryName: "__repository__"'
SCHEDULES = f"""{{ schedulesOrError(repositorySelector: {{{LOCATION}}}) {{
    ... on Schedules {{ results {{ name scheduleState {{ status }} }} }}
    ... on Error {{ message }} }} }}"""
LAUNCH = f"""mutation {{
    launchRun(executionParams: {{selector: {{{LOCATION}, jobName: "nightly_update"}}}}) {{
    ... on LaunchRunSuccess {{ run {{ runId }} }} ... on Error {{ message }} }} }}"""
TICKS = f"""{{ sensorOrError(sensorSelector: {{{LOCATION}, sensorName: "abandoned_runs"}}) {{
    ... on Sensor {{ sensorState {{ ticks {{ status }} }} }} }} }}"""
RUNS = "{ runsOrError { ... on Runs { results { runId status } } } }"


def test_composes_commands_build_the_recipe_on_s3(
    services, image_environment, tmp_path, monkeypatch
):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Stack(services, image_environment, tmp_path) as stack:
        # The embedded judge's topic test would download a model.
        path = Path(stack.here(services["code"]["environment"]["CORPUS_RECIPES"]))
        recipe = read(path)
        recipe["stages"][1]["judge"] |= {"topic": False, "threshold": 0}
        path.write_text(yaml.safe_dump(recipe))

        stack.up()
        s3 = stack.s3()
        with pytest.raises(ClientError, match="AccessDenied"):
            stack.s3(config=Config(signature_version=UNSIGNED)).list_objects_v2(Bucket="corpus")
        texts = {"english": [english(1), english(2)], "chinese": [chinese(1)]}
        for language, kept in texts.items():
            lines = [json.dumps({"text": text}) + "\n" for text in [*kept, kept[0], "short"]]
            key = f"raw/automobile/{language}/part.jsonl"
            s3.put_object(Bucket="corpus", Key=key, Body="".join(lines))

        for name in ("code", "webserver", "daemon"):
            stack.start(name)
        schedule = {"name": "nightly_schedule", "scheduleState": {"status": "RUNNING"}}
        assert stack.ask(SCHEDULES) == {"results": [schedule]}
        launched = stack.ask(LAUNCH)
        assert "run" in launched, launched

        def ended():
            runs = {each["runId"]: each["status"] for each in stack.ask(RUNS)["results"]}
            return runs[launched["run"]["runId"]] in ("SUCCESS", "FAILURE") and runs

        runs = wait_for(ended, "the update job", seconds=240)
        assert list(runs.values()) == ["SUCCESS"]
        # This sensor reaches the database from the code location.
        wait_for(
            lambda: {"status": "SKIPPED"} in stack.ask(TICKS)["sensorState"]["ticks"], "a tick"
        )

        listed = s3.list_objects_v2(Bucket="corpus", Prefix="nightly/export/")["Contents"]
        keys = [each["Key"] for each in listed]
        assert any(key.endswith("/_SUCCESS") for key in keys)
        shards = [key for key in keys if re.search(r"/raw_text/.*\.jsonl$", key)]
        content = b"".join(s3.get_object(Bucket="corpus", Key=key)["Body"].read() for key in shards)
        exported = [json.loads(line)["text"] for line in content.splitlines()]
        assert sorted(exported) == sorted(texts["english"] + texts["chinese"])

        result = stack.run("code", ["corpus", "verify", "/recipes/nightly.yaml"])
        assert result.returncode == 0, result.stdout + result.stderr
        variables = stack.environment("daemon")
        for name in services["daemon"]["environment"]:
            monkeypatch.setenv(name, variables[name])
        with dg.DagsterInstance.from_config(variables["DAGSTER_HOME"]) as instance:
            assert type(instance.run_storage).__name__ == "PostgresRunStorage"
            assert instance.get_runs_count() >= len(runs)
            assert_one_judge_at_a_time(instance)
