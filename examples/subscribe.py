"""Prints the current talker's bearing, with nothing but pyzmq and msgpack. Usage: subscribe.py [ENDPOINT]"""

import sys

import msgpack
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "ipc:///run/avheadd/public")
socket.subscribe("sound")
while True:
    topic, payload = socket.recv_multipart()
    for source in msgpack.unpackb(payload)["sources"][:1]:
        print(f"{source['azimuth_deg']:+.0f} degrees", flush=True)
