"""mirror.py ENDPOINT FOLDER: a subscriber on plain pyzmq that keeps each topic's newest message in FOLDER, as JSON."""

import json
import sys
from pathlib import Path

import msgpack
import zmq

endpoint, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)
socket = zmq.Context().socket(zmq.SUB)
socket.connect(endpoint)
for topic in ("status", "sound", "blobs", "pose"):
    socket.subscribe(topic)
while True:
    newest = dict([socket.recv_multipart()])
    while socket.poll(0):
        newest.update([socket.recv_multipart()])
    for topic, payload in newest.items():
        (folder / "partial").write_text(json.dumps(msgpack.unpackb(payload)))
        (folder / "partial").replace(folder / topic.decode())
