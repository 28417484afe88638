site_name: cardzoo
site_dir: build/site
strict: true
use_directory_urls: false  # So that the site also works from a folder.

theme:
  name: material
  font: false  # The default loads fonts from another server.
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

nav:
  - Start: [index.md, environments.md, study.md, migrating.md]
  - Train: [training.md, recipes.md, leagues.md, own-network.md, sweeps.md, own-learner.md, one-seat.md, jax.md, datasets.md, policies.md]
  - Evaluate: [bots.md, tournaments.md, benchmark.md, leaderboard.md, statistics.md, exact.md, exploit.md]
  - Other agents: [search.md, sampled-worlds.md, language-models.md, open-spiel.md]
  - Play and watch: [app.md, watching.md]
  - Games:
      - games/belote.md
      - games/crazy_eights.md
      - games/dominoes.md
      - games/pec.md
      - games/three_up_three_down.md
      - games/belote_melds.md
      - games/action_eights.md
      - games/partnership_dominoes.md
      - games/tiny_dominoes.md
      - games/small_dominoes.md
      - games/tiny_eights.md
      - adding-a-game.md
  - Look up: [results.md, reference.md, commands.md, records.md, guarantees.md, architecture.md]

validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

markdown_extensions:
  - tables
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.typing]
          options:
            filters: public
            heading_level: 2
            inherited_members: true
            members_order: __all__
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
