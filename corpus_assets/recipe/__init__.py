"""The recipe: its model, its loading and the messages for a wrong one."""
