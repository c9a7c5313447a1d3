/* Prints where the head points.
 *   sudo apt install libzmq3-dev libmsgpack-dev
 *   cc subscribe.c -o subscribe $(pkg-config --libs libzmq msgpack-c 2>/dev/null || pkg-config --libs libzmq msgpack)
 *   ./subscribe [ENDPOINT] */
#include <math.h>
#include <msgpack.h>
#include <stdio.h>
#include <string.h>
#include <zmq.h>

static double number(msgpack_object map, const char *name) {
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++) {
        msgpack_object key = map.via.map.ptr[i].key, value = map.via.map.ptr[i].val;
        if (key.type != MSGPACK_OBJECT_STR || key.via.str.size != strlen(name)) continue;
        if (memcmp(key.via.str.ptr, name, key.via.str.size)) continue;
        if (value.type == MSGPACK_OBJECT_FLOAT64) return value.via.f64;
        if (value.type == MSGPACK_OBJECT_POSITIVE_INTEGER) return value.via.u64;
        if (value.type == MSGPACK_OBJECT_NEGATIVE_INTEGER) return value.via.i64;
    }
    return NAN;
}

int main(int argc, char **argv) {
    void *socket = zmq_socket(zmq_ctx_new(), ZMQ_SUB);
    if (zmq_connect(socket, argc > 1 ? argv[1] : "ipc:///run/avheadd/public")) {
        perror("zmq_connect");
        return 1;
    }
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "pose", strlen("pose"));

    zmq_msg_t topic, payload;
    msgpack_unpacked pose;
    zmq_msg_init(&topic);
    zmq_msg_init(&payload);
    msgpack_unpacked_init(&pose);
    while (zmq_msg_recv(&topic, socket, 0) >= 0 && zmq_msg_recv(&payload, socket, 0) >= 0) {
        if (msgpack_unpack_next(&pose, zmq_msg_data(&payload), zmq_msg_size(&payload), NULL) <= 0) continue;
        printf("pan %+.1f tilt %+.1f\n", number(pose.data, "pan_deg"), number(pose.data, "tilt_deg"));
        fflush(stdout);
    }
    return 1;
}
