"""Recordings: MCAP files that hold the daemon's messages in msgpack, a channel for each topic, after its config."""

FORMAT_VERSION = 1
HEADING = "avheadd"  # the name of the metadata record that holds the version and the config
NOTES = "avheadd.notes"
