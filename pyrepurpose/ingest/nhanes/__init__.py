"""The National Health and Nutrition Examination Survey: its cycles, files and loading."""
