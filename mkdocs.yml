site_name: kstep
site_description: Behavioural game theory experiments on oTree, and the models to fit to them
site_dir: build/site
strict: true
use_directory_urls: false # so that the pages also open from a disk
exclude_docs: |
  *.py
  __pycache__/
  requirements.txt
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [docs/hooks.py]
watch: [README.md, CHANGELOG.md]
extra_css: [site.css]

theme:
  name: material
  font: false # the default comes from another host
  features: [content.code.copy, navigation.footer, search.highlight, toc.integrate]
  palette: { primary: blue grey }

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search:
      separator: '[\s\-_.,:()=]+' # so that "loss aversion" finds loss_aversion
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            merge_init_into_class: true
            filters: ["!^_"]
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            extensions: [docs/docstrings.py]

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - planning.md
      - how-to/lab.md
      - how-to/prolific.md
      - how-to/hosting.md
      - paying.md
      - how-to/wording.md
      - Add a game: how-to/adding-a-game.md
      - how-to/adding-a-model.md
      - how-to/upgrading.md
  - Worked analyses:
      - Thinking steps and QRE: worked/thinking-steps.md
      - worked/learning.md
      - worked/drift-diffusion.md
      - worked/risk.md
      - worked/networks.md
  - Games:
      - games/beauty-contest.md
      - games/entry-game.md
      - games/matrix-games.md
      - games/cursor-bargaining.md
      - games/shrinking-pie.md
      - games/alternating-offers.md
      - games/risky-choice.md
      - games/crowd-advice.md
      - beliefs-and-lookups.md
  - Running a study:
      - sessions.md
      - payment.md
      - server.md
      - answers.md
      - timing.md
      - real-time.md
  - Analysis:
      - analysis.md
      - data-files.md
      - scale.md
  - Models:
      - models/thinking-steps.md
      - models/qre.md
      - models/learning.md
      - models/drift-diffusion.md
      - models/field-response-times.md
      - models/neural.md
      - models/strikes.md
      - models/risk.md
      - models/recommendation.md
  - Reference:
      - Commands: commands.md
      - Settings: settings.md
      - Codebook: codebook.md
      - api/analysis.md
      - api/games.md
      - api/lab.md
      - limits.md
      - changelog.md
  - Benchmarks:
      - Overview: benchmarks/README.md
      - Sessions: benchmarks/sessions.md
      - Real-time games: benchmarks/real-time.md
      - QRE and thinking steps: benchmarks/qre.md
      - Drift diffusion: benchmarks/drift-diffusion.md
      - Learning: benchmarks/learning.md
      - Commands: benchmarks/everything.md
  - developing.md
