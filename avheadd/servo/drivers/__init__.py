"""A module for each controller in `avheadd.config.servo.CONTROLLERS`."""

from pkgutil import resolve_name

from avheadd.config.servo import CONTROLLERS
from avheadd.errors import DeviceError
from avheadd.servo.drivers.base import Driver


def load_driver(name: str) -> type[Driver]:
    try:
        driver: type[Driver] = resolve_name(CONTROLLERS[name].entry)
    except ImportError as error:
        raise DeviceError(
            f"The {name} driver needs its maker's SDK ({error.name}). Install it: pip install 'avheadd[{name}]'"
        ) from None
    return driver
