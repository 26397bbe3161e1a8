# The hooks use the versions that `make test` installed, so they agree with CI.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^pyrepurpose/.*\.py$
        pass_filenames: false
      - id: import-linter
        name: import contracts
        entry: .venv/bin/lint-imports
        language: system
        files: ^pyrepurpose/.*\.py$
        pass_filenames: false
      - id: sqlfluff
        name: sqlfluff
        entry: .venv/bin/sqlfluff lint
        language: system
        files: ^sql/.*\.sql$
      - id: biome
        name: biome
        entry: node_modules/.bin/biome lint --error-on-warnings
        language: system
        files: \.js$
