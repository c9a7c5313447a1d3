"""The classify stage: raw sound in, class scores out."""

from collections.abc import Sequence
from typing import Any

from avheadd.classify.listener import Episode, Listener
from avheadd.classify.notebook import Notebook, unpack
from avheadd.classify.taught import LENGTHS, TaughtSounds
from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Command, Reply, Teach
from avheadd.stage import Stage
from avheadd.units import MILLISECOND

PERIOD = 70 * MILLISECOND  # at least, between scores
PATIENCE = 200 * MILLISECOND  # "unknown" turns the head, so it isn't said of a shorter sound than this
STALE = 500 * MILLISECOND  # sound older than this is skipped, to catch up


class ClassifyStage(Stage):
    def __init__(self, config: Config, notebook: Notebook | None = None) -> None:
        self._notebook = notebook or Notebook()
        self._taught = TaughtSounds(self._notebook.lessons)
        self._listener = Listener()

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is Sound:
            self._listener.follow(message)
            episode = self._listener.current
            return () if self._taught or episode is None else self._unknown(episode)
        if type(message) is Pcm:
            self._listener.keep(message)
            episode = self._listener.current
            return self._name(episode, message.t) if episode and self._taught and now - message.t < STALE else ()
        if type(message) is Command and type(message.request) is Teach:
            return [self._teach(message, message.request)]
        return ()

    def tick(self, now: int) -> Sequence[Message]:
        self._taught.train_a_little()
        return ()

    def faults(self) -> list[str]:
        return [self._notebook.fault] if self._notebook.fault else []

    def details(self) -> dict[str, Any]:
        return {"taught": sorted(self._notebook.lessons)}

    def _unknown(self, episode: Episode) -> Sequence[Scores]:
        """With nothing taught there is nothing to wait for, and once an episode is enough."""
        if episode.named:
            return ()
        episode.named = episode.sounded
        return [_scores(episode, episode.sounded, {}, "taught")]

    def _name(self, episode: Episode, t: int) -> Sequence[Scores]:
        if episode.named >= episode.sounded or t - episode.named < PERIOD or t <= episode.t:
            return ()
        episode.extend(self._listener.blocks)
        if len(episode.rows) < LENGTHS[0]:
            return ()
        if not episode.has_news():
            episode.named = t
            return ()
        scores = self._taught.name(episode.rows)
        if not scores and t - episode.began < PATIENCE:
            return ()
        episode.named = t
        return [_scores(episode, t, scores, "taught")]

    def _teach(self, command: Command, request: Teach) -> Reply:
        try:
            if request.forget:
                self._notebook.forget(request.label)
            elif clips := unpack(request.examples).get(request.label):
                self._notebook.teach(request.label, clips)
            else:
                return command.refuse(f"There are no examples of {request.label!r}. `avheadd teach` makes them.")
        except AvheaddError as error:
            return command.refuse(str(error))
        except OSError as error:
            return command.refuse(f"The sounds can't be saved: {error}. Check the permissions and the free space.")
        self._taught.study(self._notebook.lessons)
        return command.reply(taught=self._notebook.summary())


def _scores(episode: Episode, t: int, scores: dict[str, float], classifier: str) -> Scores:
    start = episode.t_start
    return Scores(t=t, t_start=start, modality="audio", scores=scores, source=episode.source, classifier=classifier)
