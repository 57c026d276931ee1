import pytest

DAY = "2027-01-05"
SFTP = {"drop": {"conn_type": "sftp", "host": "drop.test"}}


def writes(run):
    details = [effect.details for task in run.model.tasks for effect in task.effects if effect.kind == "file"]
    return {each["path"]: each.get("text") for each in details if each["action"] in ("write", "remove")}


def certain(run):
    assert [(task.state, task.unknowns) for task in run.model.tasks] == [("success", [])] * len(
        run.model.tasks
    ), run
    assert not run.assumed, run
    return run


@pytest.mark.parametrize(
    ("airflow", "sensor", "path"),
    [
        ("1.10", 'FileSensor(filepath="/srv/in"', "/srv/in/a.csv"),
        ("2.11", 'FileSensor(filepath="/srv/in/*.csv"', "/srv/in/a.csv"),
        ("3.3", 'FileSensor(filepath="a.csv", fs_conn_id="inbox"', "/srv/in/a.csv"),
        ("1.10", 'S3KeySensor(bucket_key="s3://lake/in/a.csv"', "s3://lake/in/a.csv"),
        (
            "3.3",
            'S3KeySensor(bucket_name="lake", bucket_key="in/*.csv", wildcard_match=True',
            "s3://lake/in/a.csv",
        ),
        (
            "3.3",
            'S3KeySensor(bucket_key="s3://lake/a", check_fn=lambda files: files[0]["Size"] == 1',
            "s3://lake/a",
        ),
        ("1.10", 'GoogleCloudStorageObjectSensor(bucket="lake", object="a"', "gs://lake/a"),
        (
            "3.3",
            'GCSObjectExistenceSensor(bucket="lake", object="**/*.{csv,pq}", use_glob=True',
            "gs://lake/i/a.pq",
        ),
        ("3.3", 'GCSObjectsWithPrefixExistenceSensor(bucket="lake", prefix="in/"', "gs://lake/in/a"),
        (
            "3.3",
            'SFTPSensor(sftp_conn_id="drop", path="/in", file_pattern="*.csv"',
            "sftp://drop.test/in/a.csv",
        ),
    ],
)
def test_a_sensor_waits_for_its_file(dag_of, airflow, sensor, path):
    dag = dag_of(f'{sensor}, task_id="t", poke_interval=60, timeout=3600)', airflow)
    connections = {**SFTP, "inbox": {"conn_type": "fs", "extra": {"path": "/srv/in"}}}

    def sensed(appears_after):
        files = {path: {"text": "x", "appears_after": appears_after}} if appears_after else {}
        return dag.simulate(DAY, connections=connections, files=files)

    task = certain(sensed("10m"))["t"]
    assert (task.ended - task.started).total_seconds() == 600
    assert sensed("2h")["t"].state == "failed"
    assert sensed(None)["t"].how == "assumed"


@pytest.mark.parametrize(
    "sensor",
    ['FileSensor(filepath="/srv/*.csv"', 'S3KeySensor(bucket_key="s3://srv/*.csv", wildcard_match=True'],
)
def test_other_files_in_the_folder_do_not_settle_a_pattern(dag_of, sensor):
    dag = dag_of(f'{sensor}, task_id="t")')
    files = {"/srv/notes.txt": {}, "s3://srv/notes.txt": {}}
    assert dag.simulate(DAY, files=files)["t"].how == "assumed"
    assert dag.simulate(DAY, files=files, complete=["files"])["t"].state == "failed"


SOURCES = {
    "/srv/a.csv": {"text": "local"},
    "s3://lake/in/a.csv": {"text": "s3"},
    "gs://lake/in/a.csv": {"text": "gcs"},
    "gs://lake/in/b.txt": {"text": "more"},
    "sftp://drop.test/in/a.csv": {"text": "sftp"},
}
S3_AND_SFTP = 's3_bucket="lake", sftp_conn_id="drop"'


@pytest.mark.parametrize(
    ("operator", "expected"),
    [
        ('S3CreateObjectOperator(s3_key="s3://lake/{{ ds }}", data="new"', {f"s3://lake/{DAY}": "new"}),
        (
            'S3CopyObjectOperator(source_bucket_key="s3://lake/in/a.csv", dest_bucket_key="s3://o/a"',
            {"s3://o/a": "s3"},
        ),
        ('S3DeleteObjectsOperator(bucket="lake", prefix="in/"', {"s3://lake/in/a.csv": None}),
        ('GCSDeleteObjectsOperator(bucket_name="lake", objects=["in/a.csv"]', {"gs://lake/in/a.csv": None}),
        ('LocalFilesystemToS3Operator(filename="/srv/a.csv", dest_key="s3://o/a"', {"s3://o/a": "local"}),
        ('LocalFilesystemToGCSOperator(src="/srv/*.csv", bucket="o", dst="x/"', {"gs://o/x/a.csv": "local"}),
        (
            'GCSToLocalFilesystemOperator(bucket="lake", object_name="in/a.csv", filename="/tmp/a"',
            {"/tmp/a": "gcs"},
        ),
        ('HttpToS3Operator(http_conn_id="api", s3_bucket="o", s3_key="a"', {"s3://o/a": "web"}),
        ('S3ToGCSOperator(bucket="lake", prefix="in/", dest_gcs="gs://o/x/"', {"gs://o/x/in/a.csv": "s3"}),
        (
            'GCSToS3Operator(gcs_bucket="lake", prefix="in/a", dest_s3_key="s3://o/x"',
            {"s3://o/x/in/a.csv": "gcs"},
        ),
        (f'S3ToSFTPOperator({S3_AND_SFTP}, s3_key="in/a.csv", sftp_path="/a"', {"sftp://drop.test/a": "s3"}),
        (f'SFTPToS3Operator({S3_AND_SFTP}, s3_key="a", sftp_path="/in/a.csv"', {"s3://lake/a": "sftp"}),
        (
            'SFTPOperator(ssh_conn_id="drop", local_filepath="/srv/a.csv", remote_filepath="/a"',
            {"sftp://drop.test/a": "local"},
        ),
        (
            'GCSToGCSOperator(source_bucket="lake", source_object="in/*.csv", '
            'destination_object="x/", move_object=True',
            {"gs://lake/x/a.csv": "gcs", "gs://lake/in/a.csv": None},
        ),
        (
            'GCSToGCSOperator(source_bucket="lake", source_object="in", '
            'destination_bucket="o", destination_object="x"',
            {"gs://o/x/a.csv": "gcs", "gs://o/x/b.txt": "more"},
        ),
    ],
)
def test_an_operator_changes_the_store(dag_of, operator, expected):
    connections = {**SFTP, "api": "http://api.test"}
    dag = dag_of(f'{operator}, task_id="t")')
    run = dag.simulate(DAY, files=SOURCES, connections=connections, http=[{"url": "*", "text": "web"}])
    assert writes(certain(run)) == expected


def test_hooks_paths_and_plain_clients_see_one_store(dag_of):
    dag = dag_of("""
        @task
        def write():
            S3Hook("aws").load_string("one", "in/1.txt", "lake")
            GCSHook().upload("lake", "in/2.txt", data="two")
            path = ObjectStoragePath("s3://aws@lake/in") / "deep" / "3.txt"
            with path.open("w") as file:
                file.write("three")
            path.copy("gs://lake/in/")
            SFTPHook("drop").store_file("/out/4.txt", S3Hook().download_file("s3://lake/in/1.txt"))
            return path

        @task
        def read(path):
            import boto3
            return [
                boto3.client("s3").get_object(Bucket=path.bucket, Key=path.key)["Body"].read().decode(),
                [str(each) for each in path.parent.parent.iterdir()],
                S3Hook().list_keys("lake", "in/", "/"),
                GCSHook().list("lake", prefix="in/"),
                SSHHook("drop").get_conn().open_sftp().listdir("/out"),
            ]

        read(write())
    """)
    assert certain(dag.simulate(DAY, connections=SFTP))["read"].xcom["return_value"] == [
        "three",
        ["s3://aws@lake/in/1.txt", "s3://aws@lake/in/deep"],
        ["in/1.txt"],
        ["in/2.txt", "in/3.txt"],
        ["4.txt"],
    ]


def test_s3_refuses_to_replace_an_object_unasked(dag_of):
    dag = dag_of('S3CreateObjectOperator(task_id="t", s3_key="s3://lake/in/a.csv", data="new")')
    assert dag.simulate(DAY, files=SOURCES)["t"].failure.message == "The key in/a.csv already exists."


def test_an_object_missing_below_a_recorded_job_is_an_unknown_even_in_a_complete_world(dag_of):
    dag = dag_of("""
        copy = dict(source_bucket_key="s3://lake/a", dest_bucket_key="s3://lake/b")
        DockerOperator(task_id="job", image="export") >> S3CopyObjectOperator(task_id="below", **copy)
        S3CopyObjectOperator(task_id="apart", **copy)
    """)
    run = dag.simulate(DAY, complete=True)
    assert (run.assumed, run.failed) == ({"below"}, {"apart"})


def test_the_world_can_name_a_folder_of_the_project_and_a_file_in_the_home(dag_of):
    dag = dag_of("""
        @task
        def t():
            import os, shutil
            shutil.copy(os.path.expanduser("~/a"), "out/")
            return os.listdir("out")
        t()
    """)
    assert certain(dag.simulate(DAY, files={"out/": {}, "~/a": "x"}))["t"].xcom == {"return_value": ["a"]}


def test_what_a_hooks_fake_lacks_is_an_unknown(dag_of):
    dag = dag_of("""
        @task
        def t():
            GCSHook().get_conn().bucket("lake").make_public()
            S3Hook().generate_presigned_url("get_object")
        t()
    """)
    task = dag.simulate(DAY)["t"]
    assert (task.state, len(task.unknowns)) == ("success", 2)


@pytest.mark.parametrize(
    "read",
    [
        'S3Hook().read_key("gone", "lake")',
        'S3Hook().list_keys("lake", "gone/")[0]',
        'GCSHook().download("lake", "gone")',
        'GCSHook().get_bucket("lake").blob("gone").download_as_text()',
        'SFTPHook("drop").get_conn().open("/gone").read()',
    ],
)
def test_a_task_goes_on_with_an_unknown_in_place_of_a_missing_object(dag_of, read):
    dag = dag_of(f"""
        @task
        def t():
            S3Hook().load_string(str({read}), "copy", "out")
        t()
    """)
    task = dag.simulate(DAY, connections=SFTP)["t"]
    assert (task.how, task.unknowns[0].kind, task.effects[-1].details["path"]) == (
        "ran",
        "file",
        "s3://out/copy",
    )
    assert dag.simulate(DAY, connections=SFTP, complete=["files"])["t"].state == "failed"


@pytest.mark.parametrize(
    "call",
    ["frame.to_parquet('s3://lake/out', partition_cols=['day'])", "pandas.read_parquet('s3://lake/in/')"],
)
def test_a_folder_of_parquet_files_in_the_store_is_an_unknown(dag_of, call):
    pytest.importorskip("pandas")
    dag = dag_of(f"""
        @task
        def t():
            import pandas

            frame = pandas.DataFrame([dict(day=1, amount=2)])
            frame.to_parquet("s3://lake/in/1.parquet")
            {call}
        t()
    """)
    task = dag.simulate(DAY, complete=["files"])["t"]
    assert (task.state, task.how) == ("unknown", "assumed")
