"""Draw docs/media/cameras.png: one state, as each camera observes it."""

from pathlib import Path

import gymnasium
from matplotlib.figure import Figure

import armgym

PICTURE = Path(__file__).resolve().parents[1] / "docs/media/cameras.png"


def observe():
    """The scripted expert, with the cube on its way up."""
    arguments = {"camera": ["kinect", "zed2", "wrist"], "observation_mode": "rgbd+state"}
    with gymnasium.make("RX200PnPSim-v0", backend="mujoco", **arguments) as env:
        expert, task = armgym.Expert(env), env.unwrapped.task
        observation, _ = env.reset(options={"cube": (0.27, 0.06, 0), "goal": (0.28, -0.1, 0.12)})
        while task.cube[0, 2] < 0.05:
            observation, *_ = env.step(expert(observation))
    return observation


def main():
    seen = observe()
    panels = {
        "Kinect, 640 × 480": seen["rgb_image"],
        "Its depth, 0.7 to 2 m": seen["depth_image"],
        "ZED 2, 1280 × 720": seen["zed2_rgb_image"],
        "Wrist, 640 × 480": seen["wrist_rgb_image"],
    }
    figure = Figure((13, 2.9), layout="constrained")
    widths = [image.shape[1] / image.shape[0] for image in panels.values()]
    for axes, title in zip(figure.subplots(1, 4, width_ratios=widths), panels, strict=True):
        axes.imshow(panels[title], cmap="viridis_r", vmin=0.7, vmax=2)
        axes.set_title(title)
        axes.set_axis_off()
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
