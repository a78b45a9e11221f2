site_name: Transfer Lab
site_dir: build/site
exclude_docs: |
  *.py
  *.pyc

theme:
  name: material
  font: false  # the site asks no other host for anything
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra:
  generator: false
  polyfills: [site/iframe-worker.js]  # else the offline plugin fetches it from the web
extra_css: [site/manual.css]

not_in_nav: lab/  # the model cards

hooks: [docs/site/hooks.py]

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            docstring_style: null
            extensions: [docs/site/examples.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  anchors: warn
  unrecognized_links: warn

nav:
  - Start:
      - Overview: index.md
      - installing.md
      - devices.md
  - Give a lecture:
      - teaching.md
      - sharing.md
      - polysemy.md
      - vectors.md
      - recurrent.md
      - attention.md
      - prompting.md
      - masking.md
      - pretraining-app.md
      - schedules.md
      - transfer.md
      - evidence.md
  - Use it in a notebook:
      - lessons.md
      - views.md
      - figures.md
      - models.md
      - extending.md
  - Train on your data:
      - data.md
      - finetuning.md
      - comparing.md
      - training.md
      - families.md
  - Reference:
      - api.md
      - data-sets.md
      - formats.md
      - limits.md
      - performance.md
      - CHANGELOG.md
  - Contribute:
      - architecture.md
      - minis.md
