"""Plots that are stored with runs, for MLflow's UI."""

from collections.abc import Iterable

from bench.experiment.store import Record, Store


def attach_run_plots(store: Store, records: Iterable[Record]) -> None:
    from bench.report.plots import as_image, curve_plots

    for record in records:
        if "plots" not in record.tags:
            plots = curve_plots(store, {record.name: record})
            store.attach(record.run_id, {f"{plot.name}.png": as_image(plot, "png") for plot in plots})
            store.client.set_tag(record.run_id, "plots", len(plots))
