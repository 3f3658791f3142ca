from midslice.report.plots import box_plots


def test_an_axis_of_perfect_scores_has_no_tick_past_100_percent():
    (ax,) = box_plots({"Exact slice": [[1.0, 1.0]]}, ["method"]).axes
    left, right = ax.get_xlim()

    assert left < 1 < right
    assert all(tick < 1.0001 for tick in ax.get_xticks() if tick <= right)
