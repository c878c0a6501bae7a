"""The status in Prometheus's text format."""

from __future__ import annotations

from .shared.counters import CURRENT, KIND_COUNTERS, PEAKS, PORT_COUNTERS
from .status import Status


def render_prometheus(status: Status) -> str:
    ours = status["implementation"] == "python"
    parts = [
        _metric(
            "serving", "gauge", "1 while this daemon serves, 0 after stock took over.", {"": ours}
        ),
        _metric(
            "updated_timestamp_seconds", "gauge", "When this was written.", {"": status["updated"]}
        ),
    ]
    if ours:
        for name, meaning in KIND_COUNTERS.items():
            samples = {f'{{kind="{kind}"}}': each[name] for kind, each in status["kinds"].items()}
            parts.append(_counter(name, meaning, samples))
        for name, meaning in PORT_COUNTERS.items():
            parts.append(_counter(name, meaning, {"": status["port"][name]}))
    return "".join(parts)


def _counter(name: str, meaning: str, samples: dict[str, float]) -> str:
    if name in CURRENT | PEAKS:
        return _metric(name, "gauge", meaning, samples)
    return _metric(f"{name}_total", "counter", meaning, samples)


def _metric(name: str, kind: str, meaning: str, samples: dict[str, float]) -> str:
    name = f"poolnet_shared_port_{name}"
    lines = [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
    lines += [f"{name}{labels} {round(value, 3)}" for labels, value in samples.items()]
    return "\n".join(lines) + "\n"
