"""Find new uses for existing drugs from laboratory tests and similarities.

`Database` is the Python API. The exports are imported on first use; `__init__.pyi` gives their
types.
"""

from importlib import import_module

__version__ = "0.1.0"
_EXPORTS_BY_MODULE = {
    "api.database": ("Database",),
    "api.reports": ("DemoReport", "StageReport"),
    "core.errors": ("UserError",),
    "outputs.publish.summary": ("PublicationReport",),
    "outputs.queries.load_report": ("LoadReport", "StepAttrition", "UnknownTerm"),
    "outputs.queries.result_set": ("ResultSet",),
}
__all__ = [name for names in _EXPORTS_BY_MODULE.values() for name in names]


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
