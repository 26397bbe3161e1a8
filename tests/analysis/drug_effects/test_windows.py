from hypothesis import given
from hypothesis import strategies as st

from pyrepurpose.analysis.drug_effects.windows import EventWindows


@given(st.integers(1, 730), st.integers(0, 730), st.integers(-1459, 2000), st.booleans())
def test_find_indices_returns_containing_window(pre_start_days, lag_days, day, is_stopped):
    day, is_stopped = max(day, 1 - 2 * pre_start_days), is_stopped and 0 < day <= 90
    windows = EventWindows.from_durations(pre_start_days, lag_days)
    index = windows.find_indices(day, is_stopped)
    assert windows.after_day[index] < day <= windows.through_day[index]
    assert windows.period[index] == (
        "stopped" if is_stopped else "on drug" if day > 0 else "before"
    )
