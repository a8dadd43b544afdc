"""The output folder's records → `run.json` → `report.html`."""
