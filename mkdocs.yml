site_name: bj-gym
site_description: Casino blackjack for reinforcement learning, with an exact solver

theme:
  name: material
  font: false
  icon:
    logo: material/cards-playing
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            docstring_section_style: list
            members: false

nav:
  - Home: index.md
  - install.md
  - Train and compare:
      - tutorial.md
      - training.md
      - evaluation.md
      - "Notebook: a first agent": notebooks/first-agent.md
  - Research:
      - benchmark.md
      - diagnosing.md
      - "Notebook: diagnosing": notebooks/diagnosing.md
      - counting-net.md
      - "Notebook: what it learned": notebooks/counting-net.md
      - risk.md
      - language-models.md
      - recipes.md
  - Teach:
      - lesson.md
      - assignment.md
      - classroom.md
  - Play:
      - players.md
      - games.md
  - Environments:
      - env.md
      - betting-env.md
      - textbook-env.md
      - vector-envs.md
      - multi-agent-env.md
  - Reference:
      - rules.md
      - policies.md
      - settings.md
      - cli.md
      - api.md
      - methods.md
      - performance.md
      - glossary.md
