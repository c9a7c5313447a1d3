"""The classify stage: raw sound and pictures in, class scores and faces out."""

from collections.abc import Sequence
from typing import Any

from avheadd.classify.listener import Episode, Listener
from avheadd.classify.networks import Networks
from avheadd.classify.notebook import Notebook, unpack
from avheadd.classify.taught import LENGTHS, TaughtSounds
from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Command, Reply, Teach
from avheadd.messages.seeing import Frames
from avheadd.stage import Stage
from avheadd.units import MILLISECOND, SECOND

EARLY_PERIOD, LATER_PERIOD = 70 * MILLISECOND, 150 * MILLISECOND  # between scores, in a sound's first second and after
PATIENCE = 200 * MILLISECOND  # "unknown" turns the head, so it isn't said of a shorter sound than this
FACE_PERIOD = 90 * MILLISECOND
STALE = 500 * MILLISECOND  # what was captured longer ago than this is skipped, to catch up
CLEAR_SPEECH = 0.8  # from YAMNet; this overrules a taught label, so that no talker passes for a dog


class ClassifyStage(Stage):
    tick_slack = SECOND // 10

    def __init__(self, config: Config, notebook: Notebook | None = None, networks: Networks | None = None) -> None:
        self.notebook, self.networks = notebook or Notebook(), networks or Networks()
        self._taught = TaughtSounds(self.notebook.lessons)
        self._listener = Listener()
        self._faces_t = 0

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is Sound:
            self._listener.follow(message)
            return self._unknown(self._listener.current)
        if type(message) is Pcm:
            self._listener.keep(message)
            return self._name(self._listener.current, message.t) if now - message.t < STALE else ()
        if type(message) is Frames:
            return self._find_faces(message) if now - message.t < STALE else ()
        if type(message) is Command and type(message.request) is Teach:
            return [self._teach(message, message.request)]
        return ()

    def tick(self, now: int) -> Sequence[Message]:
        self._taught.train_a_little()
        return ()

    def study(self) -> None:
        """Takes up changes to the notebook, over the next few ticks."""
        self._taught.study(self.notebook.lessons)

    def faults(self) -> list[str]:
        return [fault for fault in (self.notebook.fault, *self.networks.faults) if fault]

    def details(self) -> dict[str, Any]:
        return {"taught": sorted(self.notebook.lessons), "models": self.networks.names}

    @property
    def _knows_sounds(self) -> bool:
        return bool(self._taught or self.networks.everyday)

    def _unknown(self, episode: Episode | None) -> Sequence[Scores]:
        """With nothing taught there is nothing to wait for, and once an episode is enough."""
        if episode is None or episode.named or self._knows_sounds:
            return ()
        episode.named = episode.sounded
        return [_scores(episode, episode.sounded, {})]

    def _name(self, episode: Episode | None, t: int) -> Sequence[Scores]:
        if episode is None or episode.named >= episode.sounded or t <= episode.t or not self._knows_sounds:
            return ()
        if t - episode.named < (EARLY_PERIOD if t - episode.began < SECOND else LATER_PERIOD):
            return ()
        episode.extend(self._listener.blocks)
        if len(episode.rows) < LENGTHS[0]:
            return ()
        scores = self._opinion(episode) if episode.has_news() else None
        if not scores and t - episode.began < PATIENCE:
            return ()
        episode.named = t
        return () if scores is None else [_scores(episode, t, scores)]

    def _opinion(self, episode: Episode) -> dict[str, float]:
        everyday = self.networks.everyday.name(episode.samples, episode.rate) if self.networks.everyday else {}
        if everyday.get("speech", 0) >= CLEAR_SPEECH:
            return everyday
        return self._taught.name(episode.rows) or everyday

    def _find_faces(self, frames: Frames) -> Sequence[Message]:
        if not self.networks.faces or 0 <= frames.t - self._faces_t < FACE_PERIOD:
            return ()
        self._faces_t = frames.t
        return [self.networks.faces.find(frames)]

    def _teach(self, command: Command, request: Teach) -> Reply:
        try:
            if request.forget:
                self.notebook.forget(request.label)
            elif clips := unpack(request.examples).get(request.label):
                self.notebook.teach(request.label, clips)
            else:
                return command.refuse(f"There are no examples of {request.label!r}. `avheadd teach` makes them.")
        except AvheaddError as error:
            return command.refuse(str(error))
        except OSError as error:
            return command.refuse(f"The sounds can't be saved: {error}. Check the permissions and the free space.")
        self.study()
        return command.reply(taught=self.notebook.summary())


def _scores(episode: Episode, t: int, scores: dict[str, float]) -> Scores:
    start = episode.t_start
    return Scores(t=t, t_start=start, modality="audio", scores=scores, source=episode.source, classifier="built-in")
