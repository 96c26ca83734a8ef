# `make site` builds it. pages.py adds the pages that are not in docs/.
site_name: Weft
docs_dir: ../../docs
use_directory_urls: false
strict: true
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
hooks: [pages.py]
extra_css: [width.css]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search: {separator: '[\s\-.,()]+'}
  - mkdocstrings:
      handlers:
        python:
          paths: [../../bindings/python]
          options:
            filters: ["!^_", "^__(call|matmul|enter)__$"]
            line_length: 100
            members_order: __all__
            show_attribute_values: false
            show_root_toc_entry: false
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_labels: false
            show_signature_annotations: true
            show_source: false

nav:
  - Weft: index.md
  - Start:
      - Tutorial: tutorial.md
      - install.md
      - petsc.md
      - python.md
      - fortran.md
      - command.md
      - files.md
      - migrating.md
      - cluster.md
  - Solves: [solvers.md, multigrid.md, hard-systems.md]
  - Sparse products: [sparse.md, spmm.md, blocks.md, reordering.md, partitioning.md]
  - Time steps: [graph.md, fields.md, exchange.md]
  - Stencils and GEMM: [stencils.md, diffusion.md, gemm.md]
  - Speed and limits: [performance.md, scaling.md, limits.md]
  - Python reference: python-reference.md
  - C reference: []
  - Examples: []
  - Project: [glossary.md, architecture.md, CONTRIBUTING.md, CHANGELOG.md]
