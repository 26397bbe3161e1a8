"""The directories of the SQL and data files, in a wheel and in a checkout."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parents[1]
DATA_DIRECTORY = PACKAGE_DIRECTORY / "data"
_IS_WHEEL = (PACKAGE_DIRECTORY / "migrations").is_dir()
_ROOT_DIRECTORY = PACKAGE_DIRECTORY if _IS_WHEEL else PACKAGE_DIRECTORY.parent
SQL_DIRECTORY = _ROOT_DIRECTORY / "sql"
MIGRATION_DIRECTORY = _ROOT_DIRECTORY / "migrations"
