"""Export the results without patient-level rows or small cells."""
