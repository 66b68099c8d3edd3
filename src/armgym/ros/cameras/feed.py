"""A camera's frames, from its ROS topics."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from armgym.errors import BackendError, DeadlineError
from armgym.model.camera import Camera, Images, info_topic
from armgym.ros.cameras import decoding

START_TIMEOUT = 10.0
"""Seconds for discovery, and for Gazebo to draw a frame on a busy machine with no GPU."""

FRAME_TIMEOUT = 1.0
"""Seconds that a driver has to deliver a fresh frame."""

MAX_AGE_NS = 200_000_000
"""How much older than the joint state a driver's frame may be."""

HISTORY = 8
"""Frames kept of each topic. In real time, Gazebo goes on while one is asked for."""

# The bridge keeps its last frames for us, so one that was drawn before we subscribed is not lost.
EVERY_FRAME = QoSProfile(depth=HISTORY, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Any driver satisfies this. Plain best effort loses most full-size frames on Fast DDS.
NEWEST_FRAME = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_AVAILABLE)
LATEST_INFO = QoSProfile(
    depth=1,
    reliability=ReliabilityPolicy.BEST_AVAILABLE,
    durability=DurabilityPolicy.BEST_AVAILABLE,
)


class CameraFeed:
    """Reads nothing until the first frame is asked for. The subscriptions end with the node.

    Args:
        node: The node to subscribe with.
        camera: The topics, and the size of the frames.
        depth: Whether to read depth too.
        wait: `wait(condition, seconds, what)` spins the node until `condition()` is true, or
            raises `DeadlineError`.
    """

    def __init__(
        self,
        node: Any,
        camera: Camera,
        depth: bool,
        wait: Callable[[Callable[[], bool], float, str], object],
    ) -> None:
        self._node, self._camera, self._wait = node, camera, wait
        self._topics = [(camera.rgb_topic, camera.driver_rgb_topic)]
        if depth:
            self._topics.append((camera.depth_topic, camera.driver_depth_topic))
        self._streams: list[_Stream] = []
        self._stamp: int | None = None

    def frame(self, stamp_ns: int, exact: bool) -> Images:
        """A batch of one frame, in new arrays. Asking again for one state gives the same frame.

        Args:
            stamp_ns: The time of the joint state that the frame goes with.
            exact: Take the simulator's frame of just that time. Otherwise take a driver's newest,
                which has not been returned before and is at most `MAX_AGE_NS` older.
        """
        for own, drivers in self._topics[len(self._streams) :]:
            topics = [own, drivers] if drivers and not exact else [own]
            self._streams.append(self._subscribe(topics, exact))
        if stamp_ns != self._stamp:
            self._choose(stamp_ns, exact)
        colour, *depth = (
            (stream.chosen, self._camera, stream.topic, None if exact else self._info(stream))
            for stream in self._streams
        )
        return Images(
            decoding.rgb(*colour)[None], decoding.depth(*depth[0])[None] if depth else None
        )

    def _subscribe(self, topics: list[str], exact: bool) -> "_Stream":
        """Subscribe to the first of `topics` that has a publisher."""
        # The publisher comes first, because the best available reliability is settled at once.
        what = f"the camera's driver or bridge to publish {' or '.join(topics)}"
        topic = self._published(topics, what)
        if (count := self._node.count_publishers(topic)) > 1:
            raise BackendError(f"{topic} has {count} publishers, whose frames would mix")
        return _Stream(self._node, topic, EVERY_FRAME if exact else NEWEST_FRAME, topics)

    def _published(self, topics: list[str], what: str) -> str:
        found: list[str] = []

        def look() -> bool:
            found.extend(filter(self._node.count_publishers, topics))
            return bool(found)

        self._wait(look, START_TIMEOUT, what)
        return found[0]

    def _info(self, stream: "_Stream") -> Any:
        """A real frame's `CameraInfo`, or `None` if the camera's own description fits the frame."""
        width, height = stream.chosen.width, stream.chosen.height
        if stream.topic == stream.candidates[0] and self._camera.has_size(width, height):
            return None
        if stream.info is None:
            # A driver whose images are remapped often leaves its camera_info where it was.
            topics = [*map(info_topic, stream.candidates[stream.candidates.index(stream.topic) :])]
            what = (
                f"{' or '.join(topics)}, by which the {width} x {height} frames of {stream.topic} "
                "are fitted to the simulated view"
            )
            stream.follow_info(self._published(topics, what))
            self._wait(lambda: stream.info is not None, START_TIMEOUT, what)
        return stream.info

    def _choose(self, stamp: int, exact: bool) -> None:
        seconds = START_TIMEOUT if exact or self._stamp is None else FRAME_TIMEOUT
        offers = []
        for stream in self._streams:
            try:
                self._wait(partial(stream.has, stamp, exact), seconds, f"a frame on {stream.topic}")
            except DeadlineError as error:
                raise DeadlineError(f"{error}: {stream.why_silent(stamp)}") from None
            offers.append(stream.usable(stamp, exact))
        # A driver's colour and depth arrive apart: pair them up at the newest time that both have.
        moment = min(_stamp(messages[-1]) for messages in offers)
        for stream, messages in zip(self._streams, offers, strict=True):
            stream.chosen = min(messages, key=lambda message: abs(_stamp(message) - moment))
        self._stamp = stamp


class _Stream:
    """The last images of one topic, and its last `CameraInfo` once that is asked for.

    Attributes:
        candidates: The topics from which `topic` was chosen, the camera's own first.
        chosen: The image that goes with the last state.
    """

    def __init__(self, node: Any, topic: str, qos: Any, candidates: list[str]) -> None:
        self.topic, self.candidates, self._node = topic, candidates, node
        self.chosen: Any = None
        self.info: Any = None
        self._info_subscription: Any = None
        self._messages: deque[Any] = deque(maxlen=HISTORY)
        node.create_subscription(Image, topic, self._receive, qos)

    def _receive(self, message: Any) -> None:
        self._messages.append(message)

    def follow_info(self, topic: str) -> None:
        def receive(message: Any) -> None:
            self.info = message

        if self._info_subscription is None:
            self._info_subscription = self._node.create_subscription(
                CameraInfo, topic, receive, LATEST_INFO
            )

    def usable(self, stamp: int, exact: bool) -> list[Any]:
        messages = list(self._messages)
        if exact:
            return [message for message in messages if _stamp(message) == stamp]
        oldest = max(stamp - MAX_AGE_NS, _stamp(self.chosen) + 1 if self.chosen else 0)
        return [message for message in messages if _stamp(message) >= oldest]

    def has(self, stamp: int, exact: bool) -> bool:
        return bool(self.usable(stamp, exact))

    def why_silent(self, stamp: int) -> str:
        if not self._node.count_publishers(self.topic):
            return "its publisher has gone"
        if not self._messages:
            return "the topic has a publisher, but nothing has come from it"
        age = (stamp - _stamp(self._messages[-1])) / 1e9
        order = "before" if age >= 0 else "after"
        return f"its last frame is stamped {abs(age):.3f} s {order} the joint state"


def _stamp(message: Any) -> int:
    return message.header.stamp.sec * 1_000_000_000 + message.header.stamp.nanosec
