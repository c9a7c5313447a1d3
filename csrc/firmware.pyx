# distutils: sources = firmware/core.c firmware/framing.c firmware/motion.c
# distutils: depends = firmware/core.h firmware/framing.h firmware/motion.h firmware/protocol.h
"""The firmware's core, compiled for this computer, so that the simulator runs what the chip runs."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset


cdef extern from "core.h":
    ctypedef struct Record:
        pass

    ctypedef struct Core:
        uint16_t pulse[2]
        uint8_t *out

    void core_start(Core *core, Record *latest, Record *parked)
    uint8_t core_receive(Core *core, uint8_t byte)
    uint8_t core_period(Core *core)


cdef class Firmware:
    cdef Core core
    cdef Record latest, parked

    def __cinit__(self):
        core_start(&self.core, &self.latest, &self.parked)

    def reset(self, bint power_cut=False):
        if power_cut:
            memset(&self.latest, 0, sizeof(Record))
        core_start(&self.core, &self.latest, &self.parked)

    def receive(self, bytes data not None):
        cdef uint8_t byte, length
        replies = []
        for byte in data:
            length = core_receive(&self.core, byte)
            if length:
                replies.append(self.core.out[:length])
        return b"".join(replies)

    def period(self):
        cdef uint8_t length = core_period(&self.core)
        return self.core.out[:length]

    @property
    def pulses(self):
        return self.core.pulse[0], self.core.pulse[1]
