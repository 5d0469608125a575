"""A table as text and as pixels."""

from typing import Any

from bj_gym.engine.state import Table


def render_table(table: Table, mode: str | None) -> Any:
    """What Gymnasium's `render` returns in each mode. Nothing is imported until it is drawn."""
    if mode is None:
        return None
    from bj_gym.render.scene import scene_of

    if mode == "rgb_array":
        from bj_gym.render.pixels import draw_table

        return draw_table(scene_of(table))
    from bj_gym.render.text import describe_table, print_table

    return describe_table(scene_of(table)) if mode == "ansi" else print_table(scene_of(table))
