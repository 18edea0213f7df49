"""The folder broker, which a site on one machine uses, and what other brokers are told."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from kombu import Connection

from reviews.publishing.kinds import JOB_TYPES
from rocky import celery
from rocky.broker import Transport

WRITERS, READERS, EACH = 4, 2, 100


def connect(folder):
    places = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], str(folder))
    return Connection(transport=Transport, transport_options=places)


def put(folder, queue, bodies):
    with connect(folder) as broker:
        for body in bodies:
            broker.Producer().publish(body, routing_key=queue)


def take(folder, queue):
    with connect(folder) as broker:
        messages = iter(lambda: broker.default_channel.basic_get(queue, no_ack=True), None)
        return [message.payload for message in messages]


def test_each_message_arrives_once_while_many_write_and_read(tmp_path):
    def write(writer):
        put(tmp_path, "default", ([writer, n, "x" * 50_000] for n in range(EACH)))

    def read():
        taken = []
        while not all(writer.done() for writer in writers):
            taken += take(tmp_path, "default")
        return taken + take(tmp_path, "default")

    with ThreadPoolExecutor(WRITERS + READERS) as pool:
        writers = [pool.submit(write, writer) for writer in range(WRITERS)]
        readers = [pool.submit(read) for _ in range(READERS)]
    arrived = sorted(body[:2] for reader in readers for body in reader.result())
    assert arrived == [[writer, n] for writer in range(WRITERS) for n in range(EACH)]


def test_a_message_cannot_be_seen_until_it_is_whole(tmp_path):
    class LookingMidway:
        def __json__(self):
            return [path.name for path in tmp_path.glob("*.msg")]

    with connect(tmp_path) as broker:
        broker.default_channel._put("default", {"seen": LookingMidway()})
        assert broker.default_channel._get("default") == {"seen": []}


def test_each_queue_keeps_its_own_messages_in_order(tmp_path):
    put(tmp_path, "default", range(20))
    put(tmp_path, "audits", ["audit"])
    assert take(tmp_path, "default") == list(range(20))
    assert take(tmp_path, "audits") == ["audit"]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("url", "acknowledges"),
    [("amqp://rabbit.invalid", False), ("amqps://rabbit.invalid", False), ("redis://", True)],
)
def test_no_job_can_outlast_rabbitmqs_wait_for_an_acknowledgement(settings, url, acknowledges):
    settings.CELERY_BROKER_URL = url
    queues = celery._configuration()["task_queues"]
    assert {queue.name for queue in queues} == {each.queue for each in JOB_TYPES.values()}
    assert {not queue.no_ack for queue in queues} == {acknowledges}
