"""The Luigi graph: generate → upload → map and reduce → each job → collect → report."""
