"""Pool the drug effects of several products and sites."""
