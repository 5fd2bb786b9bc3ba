site_name: tvm-ffi-typed
site_dir: build/site
use_directory_urls: false # So that the site can be read from its files.
strict: true
validation: { omitted_files: warn, unrecognized_links: warn, anchors: warn }
exclude_docs: |
  hooks.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [site.css]

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            extensions: [stubgen/griffe_extension.py]
            filters: ["!^_", "!^TYPE_CHECKING$"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - install.md
      - switching.md
      - from-nanobind.md
      - examples.md
  - Kernels:
      - contracts.md
      - tensors.md
      - returning-tensors.md
      - torch.md
      - jax.md
      - gpu.md
  - Libraries:
      - cpp.md
      - python.md
      - ownership.md
      - threads.md
      - debugging.md
      - dataclasses.md
      - structural.md
  - Types:
      - stubs.md
      - stub-sources.md
      - stub-packages.md
      - drift.md
      - stub-blocks.md
  - Building and shipping:
      - packaging.md
      - jit.md
      - jit-images.md
      - deploy.md
      - rust.md
  - Reference:
      - python-reference.md
      - cpp-reference.md
      - safety.md
      - platforms.md
      - performance.md
  - The project:
      - changelog.md
      - contributing.md
      - architecture.md
