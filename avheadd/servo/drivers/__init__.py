"""The table of drivers. Each is imported only when it is chosen."""

from pkgutil import resolve_name

from avheadd.servo.drivers.base import Driver

DRIVERS = {
    "avhead": "avheadd.servo.drivers.avhead:Avhead",
}


def load_driver(name: str) -> type[Driver]:
    driver: type[Driver] = resolve_name(DRIVERS[name])
    return driver
