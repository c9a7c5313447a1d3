import psutil
import zmq

from avheadd.bus.node import Outbox, new_context
from avheadd.daemon.tap import tap
from avheadd.messages.attention import Gaze

MESSAGE_BYTES, MESSAGES = 4000, 50_000


def test_a_subscriber_that_never_reads_holds_up_nobody_and_costs_no_more_than_its_queue(short_dir):
    """Other robots' daemons stop, or swell, when their viewer does."""
    context, endpoint = new_context(), f"ipc://{short_dir}/public"
    try:
        with tap(context, short_dir, endpoint, remote=None):
            fusion = Outbox(context, short_dir, "fusion")
            stalled, reading = context.socket(zmq.SUB), context.socket(zmq.SUB)
            for subscriber in (stalled, reading):
                subscriber.connect(endpoint)
                subscriber.subscribe("")
                while not subscriber.poll(10):
                    fusion.send(Gaze(t=0, pan_deg=0, tilt_deg=0))
            before = psutil.Process().memory_info().rss
            for _ in range(MESSAGES // 100):
                for _ in range(100):
                    fusion.send(Gaze(t=0, pan_deg=0, tilt_deg=0, reason="x" * MESSAGE_BYTES))
                received = 0
                while received < 100:
                    received += len(reading.recv_multipart()[1]) > MESSAGE_BYTES
            assert psutil.Process().memory_info().rss - before < MESSAGES * MESSAGE_BYTES / 8
    finally:
        context.destroy()
