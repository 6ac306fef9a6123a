"""The stages that a recipe can name."""
