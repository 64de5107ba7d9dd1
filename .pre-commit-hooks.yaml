- id: stan-ls-check
  name: stan-ls check
  description: Report the mistakes in Stan programs and their data
  entry: stan-ls check
  language: system
  # An included fragment or a data file can break any program, so all of them are checked.
  pass_filenames: false
  files: (\.stan|\.stanfunctions|\.qmd|\.[Rr]md|\.R|\.py|\.ipynb|\.json|(^|/)stan-ls\.toml)$

- id: stan-ls-format
  name: stan-ls format
  description: Format Stan programs
  entry: stan-ls format
  language: system
  files: \.(stan|stanfunctions)$
