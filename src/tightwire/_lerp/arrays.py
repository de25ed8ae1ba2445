"""`lerp` for NumPy arrays: what `numbers` does, a column at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tightwire._lerp.numbers import Blend
from tightwire._wire import forms as w
from tightwire._wire.blending import moves, reach_of, turn_of


def array(item: w.Form, plan: Callable[[w.Form], Blend], as_list: Blend) -> Blend:
    """`plan` gives the blend of a single number, and `as_list` serves what is no array."""
    fill = _column(item, plan)

    def blend(a: Any, b: Any, t: float) -> Any:
        held = a if t < 1.0 else b
        if not isinstance(held, np.ndarray):
            return as_list(a, b, t)
        a, b, result = np.asarray(a), np.asarray(b), held.copy()
        if t and a.shape == b.shape:
            with np.errstate(all="ignore"):
                fill(result, a, b, t)
        return result

    return blend


def _column(form: w.Form, plan: Callable[[w.Form], Blend]) -> Callable[..., None]:
    """What blends into `result`, which starts as a copy of the side that is held."""
    inner = w.contents(form)
    fields = inner.fields if isinstance(inner, w.Record) else ()
    columns = [(each.name, _column(each.form, plan)) for each in fields if moves(each.form)]
    is_real = isinstance(inner, w.Number) and moves(inner)
    checked = plan(form) if is_real and form.kind == "checked" else None

    def fill(result: Any, a: Any, b: Any, t: float) -> None:
        for name, column in columns:
            column(result[name], a[name], b[name], t)
        if not (is_real and isinstance(inner, w.Number) and result.dtype.kind == "f"):
            return
        a, b = a.astype(float, copy=False), b.astype(float, copy=False)
        if checked:
            result[:] = [checked(x, y, t) for x, y in zip(a.tolist(), b.tolist(), strict=True)]
        elif inner.kind == "angle":
            turn = turn_of(inner)
            way = (b - a) % turn
            value = (a + np.where(way > turn / 2, way - turn, way) * t) % turn
            np.copyto(result, value, where=np.isfinite(value))
            result[result == turn] = 0
        else:
            value = a + (b - a) * t
            reach = reach_of(inner, 8 * result.itemsize)
            np.copyto(result, value.clip(*reach), where=np.isfinite(value) & (a != b))

    return fill
