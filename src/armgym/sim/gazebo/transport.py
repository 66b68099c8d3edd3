"""Where Gazebo's own topics go."""

import os
import uuid
from collections.abc import Mapping


def transport_variables(given: Mapping[str, str] = os.environ) -> dict[str, str]:
    """A Gazebo partition that nothing else uses, on loopback, unless `given` says otherwise."""
    own = {"GZ_PARTITION": f"armgym_{uuid.uuid4().hex[:12]}", "GZ_IP": "127.0.0.1"}
    return {name: given.get(name, value) for name, value in own.items()}
