"""The browser app of `cardzoo serve`. docs/app.md describes it, and static/ has its pages."""
