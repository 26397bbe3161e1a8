import os

from hypothesis import settings

pytest_plugins = [
    f"tests.support.{name}"
    for name in (
        "cli",
        "drug_effects",
        "ehr",
        "knowledge",
        "paths",
        "publish",
        "ranking",
        "reported_effects",
        "warehouse",
    )
]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
