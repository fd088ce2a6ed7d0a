site_name: taureco
site_description: Hadronic tau reconstruction for FCC-ee
strict: true
exclude_docs: /tools/
not_in_nav: /repository/
hooks: [docs/tools/repository_links.py]

nav:
  - index.md
  - walkthrough.md
  - Using it:
      - running.md
      - inputs.md
      - output.md
      - python.md
      - analysis.md
      - key4hep.md
      - fccanalyses.md
      - api.md
  - Models:
      - model-card.md
      - training.md
      - papers.md
      - model-file.md
  - Inside:
      - performance.md
      - architecture.md

theme: {name: readthedocs, highlightjs: false}

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., key4hep_plugin]
          options:
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
