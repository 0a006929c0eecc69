"""All wording, charts and pages."""
