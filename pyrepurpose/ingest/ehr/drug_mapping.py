"""Map the staged drugs to ingredients, once for each distinct product."""

from collections import Counter

from pyrepurpose.terminology.drugs import Product, resolve_products
from pyrepurpose.warehouse.loads import Load
from pyrepurpose.warehouse.sql import run_script
from pyrepurpose.warehouse.tables import insert_rows


def map_drugs(load: Load) -> None:
    """Create `mapped_product` and `product_ingredient`, and record the unknown drugs."""
    connection = load.connection
    rows = run_script(connection, "ehr/mapping/count_products").fetchall()
    row_counts = {Product(*fields): row_count for *fields, row_count in rows}
    matches = resolve_products(connection, row_counts)
    product_rows, ingredient_rows = [], []
    for product_id, product in enumerate(row_counts):
        match = matches[product]
        product_rows.append((product_id, *product, match.exclusion_reason))
        ingredient_rows += [(product_id, drug, match.route) for drug in match.drugs]
    insert_rows(connection, "mapped_product", product_rows)
    insert_rows(connection, "product_ingredient", ingredient_rows)
    unknown_counts: Counter[str] = Counter()
    for product, match in matches.items():
        if match.is_unknown:
            unknown_counts[match.source_name] += row_counts[product]
    load.record_unmapped("drug", ((name, None, count) for name, count in unknown_counts.items()))
