site_name: graphbandits
site_description: Online learning where one action tells you how others would have done.
strict: true
use_directory_urls: false
hooks: [docs/site/hooks.py]
extra_css: [site/extra.css]
exclude_docs: |
  /site/*.py
  /pictures/*.py
  __pycache__/
not_in_nav: |
  /examples/
  /src/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # Web fonts would come from another host.
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra:
  generator: false

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/site/docstrings.py]
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - From a sales sheet to a nightly job: tutorial-shop.md
      - From your learner to a figure: tutorial-research.md
      - Concepts: concepts.md
      - Which learner: learners.md
      - Settings: settings.md
      - Examples: examples.md
  - Decisions:
      - Replay your own file: replay.md
      - Problems: problems.md
      - Features: contexts.md
      - Agent: agent.md
      - Forecasts: forecasts.md
      - Nightly job: nightly.md
      - Web service: service.md
      - Offline evaluation: evaluation.md
      - Recommend: recommend.md
      - Find an influencer: influence.md
      - Routes and sets: routes.md
  - Research:
      - Graphs: graphs.md
      - What a graph is worth: measures.md
      - Comparing: comparing.md
      - Experiments: experiments.md
      - Reports: reports.md
      - Traces: trace.md
      - Gallery: gallery.md
  - Learners:
      - Auto: auto.md
      - Auto's bound: auto-proof.md
      - Exponential weights: exponential-weights.md
      - Stochastic and Tsallis: stochastic-and-tsallis.md
      - Regret bounds: bounds.md
      - Your own learner: own-learner.md
      - Your own problem or environment: own-problem.md
  - Reference:
      - Commands: commands.md
      - Table files: table-files.md
      - Graph files: graph-files.md
      - Store: store.md
      - gb: api/gb.md
      - gb's learners: api/learners.md
      - gb.graphs: api/graphs.md
      - gb.envs: api/envs.md
      - gb.problems: api/problems.md
      - gb.kit: api/kit.md
  - The project:
      - Benchmarks: benchmarks.md
      - Speed, row by row: speed.md
      - Architecture: architecture.md
      - Compilation: compilation.md
      - Contributing: contributing.md
      - Changelog: changelog.md
