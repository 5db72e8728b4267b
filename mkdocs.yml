site_name: Jigo
site_dir: build/site
use_directory_urls: false # so that the site also opens from the disk
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
hooks: [docs/site_hooks.py]
exclude_docs: site_hooks.py

theme:
  name: material
  font: false # the pages fetch nothing from elsewhere
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: { warn_missing_types: false, returns_named_value: false }
            heading_level: 2
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - Start:
      - tutorial.md
      - guide.md
      - comparison.md
  - Games:
      - games.md
      - hooks.md
      - tictactoe.md
      - go.md
      - connect-four.md
      - hex.md
      - othello.md
      - environments.md
      - records.md
  - Agents and nets:
      - agents.md
      - search.md
      - nets.md
      - training.md
  - Results:
      - arena.md
      - scales.md
      - ground-truth.md
      - statistics.md
      - runs.md
      - identity.md
  - People and programs:
      - playing.md
      - protocols.md
  - Reference:
      - reference/envs.md
      - reference/agents.md
      - reference/arena.md
      - promises.md
  - The project:
      - benchmarks.md
      - architecture.md
      - contributing.md
