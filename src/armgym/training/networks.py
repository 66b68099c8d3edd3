"""The policy's class and shape, for a trainer and for a loader alike."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, NatureCNN

from armgym.errors import ConfigError
from armgym.model.camera import FAR
from armgym.training.recipe import ALGORITHMS
from armgym.training.run import Manifest

IMAGE_FEATURES = 128
IMAGE_SIDES = 36, 256
"""Pixels. The convolutions need the least; past the most, a replay buffer fills the memory."""


class Features(BaseFeaturesExtractor):
    """The state, the way to the goal, and what a CNN sees.

    The way to the goal is worked out here, after HER has relabelled it: what is learnt about goals
    near the start then holds for those that the arm has never been to.

    Args:
        observation_space: With pictures channels first.
        goal_unit: The difference between two goals that counts as 1.
        products: Pairs of parts of the state. The first of each is multiplied by the second.
    """

    def __init__(
        self, observation_space: Any, goal_unit: float, products: list[tuple[slice, slice]]
    ) -> None:
        boxes = getattr(observation_space, "spaces", {"observation": observation_space})
        shapes = {key: box.shape for key, box in boxes.items()}
        self._state = "observation" if "observation" in shapes else "achieved_goal"
        size = sum(shapes[key][0] for key in (self._state, "desired_goal") if key in shapes)
        super().__init__(observation_space, size + IMAGE_FEATURES * ("rgb_image" in shapes))
        self._goal_unit = goal_unit
        self._products = products if self._state == "observation" else []
        # Each camera's prefix. Their pictures are stacked as the channels of one.
        self._cameras = sorted(
            key.removesuffix("rgb_image") for key in shapes if key.endswith("rgb_image")
        )
        if self._cameras:
            channels, *sides = shapes["rgb_image"]
            channels = (channels + ("depth_image" in shapes)) * len(self._cameras)
            picture = spaces.Box(0, 1, (channels, *sides))
            self.cnn = NatureCNN(picture, IMAGE_FEATURES, normalized_image=True)

    def forward(self, observations: Any) -> Any:
        """Shape (batch, features_dim)."""
        if not isinstance(observations, dict):
            observations = {"observation": observations}
        state = observations.get(self._state)
        for part, factor in self._products:
            state = state.clone()
            state[:, part] *= observations[self._state][:, factor]
        parts = [] if state is None else [state]
        if "desired_goal" in observations:
            way = observations["desired_goal"] - observations["achieved_goal"]
            parts.append(way / self._goal_unit)
        if self._cameras:
            pictures = [observations[f"{camera}rgb_image"] for camera in self._cameras]
            if "depth_image" in observations:
                pictures += [observations[f"{c}depth_image"][:, None] / FAR for c in self._cameras]
            parts.append(self.cnn(torch.cat(pictures, dim=1)))
        return torch.cat(parts, dim=1)


def policy_class(run: Manifest) -> tuple[Any, dict[str, Any]]:
    """The policy class for a run's observations, and its keyword arguments."""
    recipe, space = run.recipe, run.policy_spec.observation_space
    products = _products(run)
    keywords: dict[str, Any] = {
        "net_arch": list(recipe.network),
        "optimizer_kwargs": {"fused": True},
        "features_extractor_class": Features,
        "features_extractor_kwargs": {"goal_unit": recipe.goal_unit, "products": products},
    }
    name = "MlpPolicy"
    picture: Any = None
    if isinstance(space, spaces.Dict):
        name, picture = "MultiInputPolicy", space.spaces.get("rgb_image")
    elif is_image_space(space):
        name, picture = "CnnPolicy", space
        keywords["features_extractor_class"] = NatureCNN
        keywords["features_extractor_kwargs"] = {"features_dim": IMAGE_FEATURES}
    if picture is not None:
        (height, width, _), (least, most) = picture.shape, IMAGE_SIDES
        if min(height, width) < least or max(height, width) > most:
            raise ConfigError(
                f"training takes pictures of {least} to {most} pixels a side, not {width} x "
                f"{height}: set `image_size: [84, 84]` in the configuration"
            )
        if len({tuple(shape) for shape in run.policy_spec.shapes.values() if len(shape) == 3}) > 1:
            raise ConfigError("training takes pictures of one size: set `image_size: [84, 84]`")
    return ALGORITHMS[recipe.algorithm].policy_aliases[name], keywords


def _products(run: Manifest) -> list[tuple[slice, slice]]:
    """The places in the state of the recipe's `multiplied_by`, where it has both readings."""
    layout, products = run.policy_spec.layout, []
    for name, factor in run.recipe.multiplied_by.items():
        if name in layout and factor and factor in layout:
            part, other = slice(*layout[name]), slice(*layout[factor])
            if other.stop - other.start not in (1, part.stop - part.start):
                raise ConfigError(f"multiplied_by: {factor} should be one value, or match {name}")
            products.append((part, other))
    return products
