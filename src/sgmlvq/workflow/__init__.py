"""What it takes to run the workflow: its plan, its guards and its launcher."""
