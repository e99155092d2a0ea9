- id: propto
  name: propto
  description: Find slips in the algebra of notes
  entry: propto check --force-exclude
  language: python
  files: (?i)\.(tex|ltx|latex|rnw|snw|rtex|md|markdown|mdx|mmd|qmd|rmd|myst|ipynb)$
  require_serial: true
