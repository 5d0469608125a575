"""Renders a table as text or as an image."""

import io
from typing import Any

from bj_gym.engine.state import Table


def render_table(table: Table, mode: str | None, viewer: int | None = None) -> Any:
    """Render the table in a Gymnasium render mode, as seen by `viewer` or else the last seat."""
    if mode is None:
        return None
    from bj_gym.envs.drawing.scene import scene_of

    scene = scene_of(table, [table.seat_count - 1 if viewer is None else viewer])
    if mode == "rgb_array":
        from bj_gym.envs.drawing.pixels import draw_table

        return draw_table(scene)
    from bj_gym.envs.drawing.text import describe_table, print_table

    return describe_table(scene) if mode == "ansi" else print_table(scene)


def table_as_png(table: Table) -> bytes:
    """Render the table as a PNG image, for display in a notebook."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(render_table(table, "rgb_array")).save(file, "png")
    return file.getvalue()
