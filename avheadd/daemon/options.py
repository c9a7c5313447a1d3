"""What one run of the daemon is asked to be: its config, real or simulated, and where it listens and stores."""

from dataclasses import dataclass
from pathlib import Path

from avheadd import paths
from avheadd.bus.endpoints import SERVICE_ENDPOINT, checked, daemon_endpoint
from avheadd.config import Config
from avheadd.config.reading import load_config, parse
from avheadd.errors import ConfigError


@dataclass(frozen=True)
class Options:
    """Each overrides the config. A simulation has a config file and a lasting state folder only if given them."""

    config: Path | None = None
    scene: str | None = None
    endpoint: str | None = None
    state_dir: Path | None = None

    @property
    def config_path(self) -> Path | None:
        path = self.config or (None if self.scene else paths.default_config())
        return path and path.absolute()

    def load(self) -> Config:
        defaults = None
        if self.scene:
            from avheadd.sim.head import config_defaults
            from avheadd.sim.scene import load_scene

            defaults = config_defaults(load_scene(self.scene).head)
        if self.config_path is None:
            return parse("", Config, "The simulated head", defaults)
        return load_config(self.config_path, defaults)

    def endpoint_for(self, config: Config) -> str:
        usual = daemon_endpoint()
        if usual == SERVICE_ENDPOINT and config.daemon.endpoint not in (None, usual):
            raise ConfigError(f"The service always listens at {usual}. Remove daemon.endpoint; for TCP, use [remote].")
        return checked(self.endpoint or config.daemon.endpoint or usual)

    def state_dir_for(self, config: Config) -> Path | None:
        """None if nothing is to outlast the run."""
        if self.state_dir:
            return self.state_dir.absolute()
        if self.config_path and config.daemon.state_dir:
            return self.config_path.parent / Path(config.daemon.state_dir).expanduser()
        return paths.default_state(self.config_path) if self.config_path and not self.scene else None
